package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/tenon/tenon/host/internal/gate"
	"github.com/tenon/tenon/host/internal/gate/dataset"
	"github.com/tenon/tenon/host/internal/gate/definition"
)

// A DecideRequest is an input for a gate.
type DecideRequest struct {
	// Gate is the path of a gate's YAML file. Its model is read once, and again
	// when either file changes; if that fails, the last good one stays in use.
	Gate string
	Text string
	// Fields describe the thing to decide on, and Context the application's
	// state. They may hold whatever encodes as JSON.
	Fields, Context map[string]any
	// Functions holds, by label, what to call once for an accepted decision.
	// The outcome is the decision's Execution. A gate's own commands never run.
	Functions map[string]func(context.Context, Decision) (output string, err error)
}

type (
	// A Decision encodes as the JSON of "tenon decide --json".
	Decision = gate.Decision
	// An Execution is the outcome of acting on a decision.
	Execution = gate.Execution
)

// Decide picks one of a gate's legal decisions, or abstains; that is no error.
// If a policy that it escalated to fails, the error comes with the abstention.
func (h *Host) Decide(ctx context.Context, req DecideRequest) (d Decision, err error) {
	in, err := dataset.Encode(req.Text, req.Fields, req.Context)
	if err != nil {
		return Decision{}, err
	}
	g, err := h.openGate(ctx, req.Gate)
	if err != nil {
		return Decision{}, err
	}
	if g.CallsModel() {
		var end func(error)
		ctx, end = h.chat.Join(ctx, "decide")
		defer func() { end(err) }()
	}
	if d, err = g.Decide(ctx, in); err != nil || d.ID == nil || req.Functions[*d.ID] == nil {
		return d, err
	}
	output, err := req.Functions[*d.ID](ctx, d)
	if d.Execution = (&Execution{Status: gate.StatusOK, Output: output}); err != nil {
		d.Execution.Status, d.Execution.Reason = gate.StatusFailed, err.Error()
	}
	return d, err
}

// An openedGate is a gate, and the files that it was read from.
type openedGate struct {
	mu    sync.Mutex
	gate  *gate.Gate
	files [2]os.FileInfo
}

func (h *Host) openGate(ctx context.Context, path string) (*gate.Gate, error) {
	entry, ok := h.gates.Load(path)
	if !ok {
		entry, _ = h.gates.LoadOrStore(path, &openedGate{})
	}
	opened := entry.(*openedGate)
	var files [2]os.FileInfo
	for i, name := range []string{path, definition.ModelPath(path)} {
		files[i], _ = os.Stat(name) // opening reports the cause
	}
	opened.mu.Lock()
	defer opened.mu.Unlock()
	if opened.gate != nil && unchanged(files[0], opened.files[0]) && unchanged(files[1], opened.files[1]) {
		return opened.gate, nil
	}
	g, err := gate.Open(ctx, path, h.policies)
	if err != nil && opened.gate != nil && files[0] != nil && ctx.Err() == nil {
		// The files may be half copied, or the model not yet trained again.
		if !errors.Is(err, ErrExternal) {
			opened.files = files
		}
		h.catalog.Warn(fmt.Sprintf("%v; until then the gate stays as it was", err))
		return opened.gate, nil
	} else if err != nil {
		return nil, err
	}
	for _, warning := range g.Warnings {
		h.catalog.Warn(warning)
	}
	if opened.gate != nil {
		opened.gate.Close() // a decision still under way loads its model again
	}
	opened.gate, opened.files = g, files
	return g, nil
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

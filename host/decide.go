package host

import (
	"context"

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
	// An Execution is the outcome of acting on a decision. From Decide, its
	// Status is "ok" or "failed".
	Execution = gate.Execution
	// A Trace says how a decision came about.
	Trace = gate.Trace
	// A StageTrace is the part of one policy in that.
	StageTrace = gate.StageTrace
	// A Candidate is a label and its confidence.
	Candidate = gate.Candidate
	// An Action is what the caller should do about a decision.
	Action = definition.Action
	// A Cause is why a gate abstained, such as "low_confidence". They are the
	// causes of gate.yaml's escalation, which docs/gates.md lists.
	Cause = definition.Cause
)

// The actions.
const (
	Proceed               = definition.Proceed
	RetryWithContext      = definition.Retry
	EscalateToLargerModel = definition.ToModel
	EscalateToHuman       = definition.ToHuman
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

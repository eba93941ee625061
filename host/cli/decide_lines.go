package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"syscall"

	"github.com/tenon/tenon/host/internal/gate"
	"github.com/tenon/tenon/host/internal/gate/dataset"
	"github.com/tenon/tenon/host/internal/term"
	"github.com/tenon/tenon/sdk/policy"
)

// batchesInFlight keeps host and plugin both busy, and bounds memory.
const batchesInFlight = 4

// A decidedBatch is the answers to some lines.
type decidedBatch struct {
	output          bytes.Buffer
	err             error // of a plugin
	executionFailed bool
}

// decideLines answers standard input in order. It takes the lines that have
// arrived, and never waits for more to fill a batch.
func (a *app) decideLines(ctx context.Context, g *gate.Gate, execute bool) error {
	term.OnHangup(a.stdout, func() { a.stop(syscall.EPIPE) })
	size := 128
	if execute {
		size = 1 // so that a command's outcome is out before the next one starts
	} else if g.CallsModel() {
		size = 16
	}
	pending := make(chan func() *decidedBatch, batchesInFlight)
	var readErr error
	go func() {
		defer close(pending)
		readErr = dataset.ReadRequests(a.stdin, size, func(requests []dataset.Request) {
			if execute {
				pending <- func() *decidedBatch { return decideBatch(ctx, g, requests, true) }
				return
			}
			done := make(chan *decidedBatch, 1)
			go func() { done <- decideBatch(ctx, g, requests, false) }()
			pending <- func() *decidedBatch { return <-done }
		})
	}()
	var failure, verdict error
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case wait, more := <-pending:
			if !more {
				return cmp.Or(readErr, failure, verdict)
			}
			batch := wait()
			if ctx.Err() != nil && !execute {
				return ctx.Err()
			}
			if _, err := a.stdout.Write(batch.output.Bytes()); err != nil {
				return err
			}
			if failure = cmp.Or(failure, batch.err); batch.executionFailed {
				verdict = exitVerdictNo
			}
		}
	}
}

func decideBatch(ctx context.Context, g *gate.Gate, requests []dataset.Request, execute bool) *decidedBatch {
	inputs := make([]policy.Input, 0, len(requests))
	for _, request := range requests {
		if request.Err == nil {
			inputs = append(inputs, request.Input)
		}
	}
	results, batch := g.DecideAll(ctx, inputs), &decidedBatch{}
	batch.output.Grow(800 * len(requests))
	out := term.NewJSONWriter(&batch.output)
	for _, request := range requests {
		result := gate.Result{Err: request.Err}
		if request.Err == nil {
			result, results = results[0], results[1:]
			batch.err = cmp.Or(batch.err, result.Err)
		}
		var answer any = &result.Decision
		if !result.Decided() {
			answer = map[string]string{"error": fmt.Sprintf("line %d: %v", request.Line, result.Err)}
		} else if execute {
			result.Execution = g.Execute(ctx, request.Input, result.Decision)
			batch.executionFailed = batch.executionFailed || result.Execution.Failed()
		}
		batch.err = cmp.Or(batch.err, out.Write("", answer, "\n"))
	}
	return batch
}

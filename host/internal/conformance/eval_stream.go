package conformance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tenon/tenon/host/internal/kernel"
	evalv1 "github.com/tenon/tenon/proto/tenon/eval/v1"
	pluginv1 "github.com/tenon/tenon/proto/tenon/plugin/v1"
)

// A rawStream groups items as a case chooses, and sees the answers that the
// host's client would drop.
type rawStream struct {
	evalSuite
	proc    *kernel.Process
	stream  evalv1.EvalService_EvaluateClient
	ctx     context.Context
	abort   context.CancelCauseFunc
	pending map[uint64]bool
}

func (e evalSuite) openRaw(ctx context.Context, proc *kernel.Process) (*rawStream, error) {
	r := &rawStream{evalSuite: e, proc: proc, pending: map[uint64]bool{}}
	r.ctx, r.abort = context.WithCancelCause(ctx)
	defer r.watch()()
	var err error
	r.stream, err = evalv1.NewEvalServiceClient(proc).Evaluate(r.ctx)
	return r, err
}

// watch aborts the stream unless stop is called in time.
func (r *rawStream) watch() (stop func() bool) {
	return time.AfterFunc(r.timeout, func() { r.abort(r.silence()) }).Stop
}

func (r *rawStream) items(n int, timeout time.Duration) (items []*evalv1.Item, ids []uint64) {
	skill := r.skills.good
	for range n {
		id := r.proc.Calls().Begin(r.ctx) // so that the plugin may call the host
		ids = append(ids, id)
		items = append(items, &evalv1.Item{
			Call:      &pluginv1.Call{Id: id, TimeoutMicros: timeout.Microseconds()},
			SkillPath: []byte(skill.Dir), SkillMdPath: []byte(skill.File), SkillName: skill.Name, OptionsJson: r.values,
		})
	}
	return items, ids
}

// send leaves a failure for the next receive, which knows its cause.
func (r *rawStream) send(items []*evalv1.Item, cancel ...uint64) {
	defer r.watch()()
	for _, item := range items {
		r.pending[item.GetCall().GetId()] = true
	}
	_ = r.stream.Send(&evalv1.EvaluateRequest{Items: items, Cancel: cancel})
}

// receive returns the next outcomes, or io.EOF. Empty responses buy no time.
func (r *rawStream) receive() (outcomes []*evalv1.Outcome, _ error) {
	defer r.watch()()
	for len(outcomes) == 0 {
		response, err := r.stream.Recv()
		switch {
		case r.ctx.Err() != nil:
			return nil, context.Cause(r.ctx)
		case errors.Is(err, io.EOF) && len(r.pending) == 0:
			return nil, io.EOF
		case err != nil:
			return nil, explainBroken(r.proc, err)
		}
		outcomes = response.GetOutcomes()
	}
	for _, outcome := range outcomes {
		switch id := outcome.GetId(); {
		case !r.pending[id]:
			return nil, fmt.Errorf("it answered item %d twice, or without being asked", id)
		case outcome.GetKind() == nil:
			return nil, fmt.Errorf("its answer to item %d has no result, skip_reason or failure", id)
		}
		delete(r.pending, outcome.GetId())
	}
	return outcomes, nil
}

// settle waits until every item is answered, and returns the failures.
func (r *rawStream) settle() (failures []*pluginv1.Failure, _ error) {
	for len(r.pending) > 0 {
		outcomes, err := r.receive()
		if err != nil {
			return nil, err
		}
		for _, outcome := range outcomes {
			if failure := outcome.GetFailure(); failure != nil {
				failures = append(failures, failure)
			}
		}
	}
	return failures, nil
}

// succeeds checks that n ordinary items, sent together, all get their answers.
func (r *rawStream) succeeds(n int) error {
	items, _ := r.items(n, 0)
	r.send(items)
	failures, err := r.settle()
	if len(failures) > 0 {
		return fmt.Errorf("an ordinary item failed: %s", failures[0].GetMessage())
	}
	return err
}

func (e evalSuite) checkBatches(ctx context.Context, proc *kernel.Process) error {
	const rule = "answer every item of a request exactly once, without waiting for more input"
	r, err := e.openRaw(ctx, proc)
	if err != nil {
		return err
	}
	r.send(nil)
	for _, n := range []int{1, 32, 3} {
		if err := r.succeeds(n); err != nil {
			return advise(fmt.Errorf("with %d in a request: %w", n, err), rule)
		}
	}
	// Only the end of the stream shows that no second answer is on its way.
	_ = r.stream.CloseSend()
	if _, err = r.receive(); errors.Is(err, io.EOF) {
		return nil
	} else if errors.Is(err, errSilent) {
		return errors.New("it kept the stream open after the host had ended its side; end the stream once every item is answered")
	}
	return advise(err, rule)
}

func (e evalSuite) checkCancellation(ctx context.Context, proc *kernel.Process) error {
	r, err := e.openRaw(ctx, proc)
	if err != nil {
		return err
	}
	// The first are withdrawn before they can begin, the others perhaps too late.
	items, ids := r.items(8, 0)
	r.send(items, ids[:4]...)
	r.send(nil, ids[4:]...)
	if _, err := r.settle(); err != nil {
		return advise(err, "a cancelled item must still be answered, once; a failure will do")
	}
	r.send(nil, ids...)
	return advise(r.succeeds(1), "ignore the cancellation of an item that is already answered, and keep serving")
}

func (e evalSuite) checkTimeout(ctx context.Context, proc *kernel.Process) error {
	const rule = "answer an item whose timeout passes with FAILURE_CODE_TIMEOUT"
	r, err := e.openRaw(ctx, proc)
	if err != nil {
		return err
	}
	items, _ := r.items(4, time.Microsecond)
	r.send(items)
	failures, err := r.settle()
	if err != nil {
		return advise(err, rule)
	}
	for _, failure := range failures {
		if failure.GetCode() != pluginv1.FailureCode_FAILURE_CODE_TIMEOUT {
			return advise(fmt.Errorf("it failed with %s (%s)", failure.GetCode(), failure.GetMessage()), rule)
		}
	}
	return advise(r.succeeds(1), "a timeout ends one item, not the stream")
}

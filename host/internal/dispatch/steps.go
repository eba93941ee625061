package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/host/internal/dispatch/render"
	"github.com/tenon/tenon/host/internal/profile/ir"
	"github.com/tenon/tenon/internal/fault"
)

// A run is one request on its way through an entry and all that it calls.
type run struct {
	*session
	plan         *Plan
	result       *Result
	calls, turns int
}

// A frame is one run of one component. A callee's shares nothing with its caller's.
type frame struct {
	*ComponentPlan
	request string
	depth   int
	turns   int

	artifacts map[string]string
	// failures holds, by step, what a failed step wrote and why it failed.
	failures map[string]string
}

// An output is what a component's run gave.
type output struct {
	text string
	// page is set if the component declares blocks or an assertion.
	page *render.Page
}

// contract returns the form that the final output must have, or nil for any.
func (c *ComponentPlan) contract() *render.Contract {
	verdict := c.Effect.Outcome.Kind == assertion
	if !verdict && len(c.Effect.RenderBlocks) == 0 {
		return nil
	}
	return &render.Contract{Blocks: c.Effect.RenderBlocks, Verdict: verdict, Signals: c.Effect.Outcome.Emits}
}

func (r *run) component(ctx context.Context, f *frame) (output, error) {
	f.artifacts, f.failures = map[string]string{}, map[string]string{}
	var last *StepPlan
	var text string
	var unmended error // the last failure, until a later step succeeds
	for i, step := range f.Steps {
		if !f.holds(step.When) {
			r.result.Steps = append(r.result.Steps, StepRecord{Component: f.ID, Step: step.Name, Status: "skipped", ToolCalls: []ToolRecord{}})
			continue
		}
		watched := f.watched(i)
		reply, err := r.step(ctx, f, step, f.instructions(i), f.message(step), watched)
		switch {
		case err == nil:
			if last, text, unmended = step, reply, nil; step.Produces != nil {
				f.artifacts[*step.Produces] = reply
			}
		case !watched || f.isRepair(i) || !isStepFailure(err):
			return output{}, err
		default:
			f.failures[step.Name], unmended = strings.TrimSpace(reply+"\n\n"+err.Error()), err
		}
	}
	if unmended != nil {
		return output{}, unmended
	} else if last == nil {
		return output{}, refusef("step_failed", "%s: every step was skipped", f.ID)
	}
	return r.present(ctx, f, last, text)
}

// present checks the final output. If it lacks the declared form, as when the
// step that was told of that was skipped, the model gets one turn to put it so.
func (r *run) present(ctx context.Context, f *frame, last *StepPlan, text string) (output, error) {
	contract := f.contract()
	if contract == nil {
		return output{text: text}, nil
	}
	page, err := contract.Parse(text)
	if err == nil {
		return output{text, page}, nil
	}
	message := f.message(&StepPlan{})
	for _, step := range f.Steps {
		if step != last && step.Produces != nil && f.artifacts[*step.Produces] != "" {
			message += section("artifact "+*step.Produces, f.artifacts[*step.Produces])
		}
	}
	message += section("final output", text) + section("what is wrong with its form", err.Error())
	step := &StepPlan{Name: "(render)", Model: last.Model}
	step.request.Model, step.request.BaseURL, step.request.Stream = last.request.Model, last.request.BaseURL, true
	if text, err = r.step(ctx, f, step, "Present the finished work that you are given, and add nothing to its facts. "+contract.Instructions(), message, false); err != nil {
		return output{}, err
	}
	if page, err = contract.Parse(text); err != nil {
		return output{}, refusef("invalid_result", "%s: its output does not have the declared form: %v", f.ID, err)
	}
	return output{text, page}, nil
}

// isStepFailure tells what a later step may mend from what ends the run.
func isStepFailure(err error) bool {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Code == "step_failed"
	}
	return errors.Is(err, fault.ErrExternal) && !isBudget(err)
}

func (f *frame) holds(guard *ir.Guard) bool {
	switch {
	case guard == nil:
		return true
	case guard.Guard == ir.OnFailure:
		_, failed := f.failures[guard.Target]
		return failed
	case guard.Guard == ir.OnMissing:
		_, stored := f.artifacts[guard.Target]
		return !stored
	}
	path := strings.Split(guard.Target, ".")
	var value any
	if json.Unmarshal([]byte(render.Unfence(f.artifacts[path[0]])), &value) != nil {
		return false
	}
	for _, key := range path[1:] {
		list, isList := value.([]any)
		if i, err := strconv.Atoi(key); isList && err == nil && i >= 0 && i < len(list) {
			value = list[i]
		} else {
			object, _ := value.(map[string]any)
			value = object[key]
		}
	}
	return value == true
}

// watched reports whether a later step is there for this one's failure.
func (f *frame) watched(i int) bool {
	step := f.Steps[i]
	return slices.ContainsFunc(f.Steps[i+1:], func(later *StepPlan) bool {
		return later.When != nil && (*later.When == ir.Guard{Guard: ir.OnFailure, Target: step.Name} ||
			step.Produces != nil && *later.When == ir.Guard{Guard: ir.OnMissing, Target: *step.Produces})
	})
}

// isRepair reports whether a step is the one attempt to mend the one before it.
func (f *frame) isRepair(i int) bool {
	step := f.Steps[i]
	if i == 0 || step.When == nil {
		return false
	}
	before := f.Steps[i-1]
	return *step.When == ir.Guard{Guard: ir.OnFailure, Target: before.Name} && before.Produces != nil && slices.Contains(step.Consumes, *before.Produces)
}

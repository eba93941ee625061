package eval

import (
	"context"
	"errors"

	evalv1 "github.com/tenon/tenon/proto/tenon/eval/v1"
	"github.com/tenon/tenon/sdk/eval/skill"
	"github.com/tenon/tenon/sdk/internal/bulk"
)

// The abilities that a provider reports for the optional interfaces.
const (
	AbilityFix      = "fix"
	AbilityEstimate = "estimate"
)

// A Fixer is a Provider that can mend some of what it finds, for "eval --fix".
type Fixer interface {
	// Fix proposes edits, and writes nothing. Once they are made, it must
	// propose no more. A *skill.Error means that there is nothing to propose.
	Fix(ctx context.Context, s Skill, opts Options) ([]Edit, error)
}

// An Edit replaces one of a skill's files.
type Edit struct {
	// File is relative to the skill's folder, with forward slashes.
	File string
	// Before is the file's bytes as they were read. The host makes no edit to a
	// file that has changed since.
	Before []byte
	After  []byte
	// Rename, if set, is a new name for the file in the same folder.
	Rename string
	// Changes says what was mended, a phrase for each thing.
	Changes []string
}

// An Estimator is a Provider that calls a model, and can say beforehand how often.
type Estimator interface {
	// Estimate returns the most calls that Run would make. It makes none.
	Estimate(ctx context.Context, s Skill, opts Options) (calls int, err error)
}

func abilitiesOf(provider Provider) (abilities []string) {
	if _, ok := provider.(Fixer); ok {
		abilities = append(abilities, AbilityFix)
	}
	if _, ok := provider.(Estimator); ok {
		abilities = append(abilities, AbilityEstimate)
	}
	return abilities
}

func (s *server) Fix(ctx context.Context, req *evalv1.FixRequest) (*evalv1.FixResponse, error) {
	fixer, ok := s.provider.(Fixer)
	if !ok {
		return s.UnimplementedEvalServiceServer.Fix(ctx, req)
	}
	target, opts := itemFromProto(req.GetItem())
	edits, err := fixer.Fix(ctx, target, opts)
	if _, ok := errors.AsType[*skill.Error](err); ok {
		edits, err = nil, nil
	}
	return &evalv1.FixResponse{Edits: bulk.Map(edits, func(e Edit) *evalv1.Edit {
		return &evalv1.Edit{File: bulk.UTF8(e.File), Before: e.Before, After: e.After, Rename: bulk.UTF8(e.Rename), Changes: bulk.Map(e.Changes, bulk.UTF8)}
	})}, err
}

func (s *server) Estimate(ctx context.Context, req *evalv1.EstimateRequest) (*evalv1.EstimateResponse, error) {
	estimator, ok := s.provider.(Estimator)
	if !ok {
		return s.UnimplementedEvalServiceServer.Estimate(ctx, req)
	}
	target, opts := itemFromProto(req.GetItem())
	applies, err := s.provider.Applicable(ctx, target, opts)
	calls := 0
	if err == nil && applies.OK {
		calls, err = estimator.Estimate(ctx, target, opts)
	}
	return &evalv1.EstimateResponse{Calls: int64(calls)}, err
}

// Fix implements Fixer, for a provider with AbilityFix. The edits are unchecked.
func (c *Client) Fix(ctx context.Context, s Skill, opts Options) ([]Edit, error) {
	response, err := c.rpc.Fix(ctx, &evalv1.FixRequest{Item: itemToProto(nil, s, opts)})
	return bulk.Map(response.GetEdits(), func(e *evalv1.Edit) Edit {
		return Edit{File: e.GetFile(), Before: e.GetBefore(), After: e.GetAfter(), Rename: e.GetRename(), Changes: e.GetChanges()}
	}), bulk.CallError(ctx, err)
}

// Estimate implements Estimator, for a provider with AbilityEstimate.
func (c *Client) Estimate(ctx context.Context, s Skill, opts Options) (int, error) {
	response, err := c.rpc.Estimate(ctx, &evalv1.EstimateRequest{Item: itemToProto(nil, s, opts)})
	return int(max(response.GetCalls(), 0)), bulk.CallError(ctx, err)
}

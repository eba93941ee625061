// Package runtime is the eval provider that tries a skill on a model: its test
// prompts with and without it, and its trigger queries among its neighbours.
package runtime

import (
	"context"
	_ "embed"
	"errors"

	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

//go:embed plugin.yaml
var manifest []byte

// passMark is the lowest passing score unless the user sets one.
const passMark = 70

// Plugin returns eval/runtime.
func Plugin() sdk.Plugin { return eval.Plugin(manifest, provider{}) }

type provider struct{}

func (provider) Applicable(_ context.Context, s eval.Skill, _ eval.Options) (eval.Applicability, error) {
	// A file that cannot be read is for Run to report.
	if sources, err := findSources(s.Dir); err == nil && len(sources) == 0 {
		return eval.Applicability{Reason: "no evals/evals.json"}, nil
	}
	return eval.Applicability{OK: true}, nil
}

func (provider) Estimate(_ context.Context, s eval.Skill, opts eval.Options) (int, error) {
	x, err := newExperiment(s, opts)
	if _, ok := errors.AsType[*skill.Error](err); ok {
		return 0, nil // Run fails the skill before any call
	}
	if err != nil {
		return 0, err
	}
	return x.mostCalls(), nil
}

func (provider) Run(ctx context.Context, s eval.Skill, opts eval.Options) (eval.Result, error) {
	x, err := newExperiment(s, opts)
	if err != nil {
		return eval.Result{}, err
	}
	report, err := x.run(ctx)
	if err != nil {
		return eval.Result{}, err
	}
	return x.result(report, opts.ThresholdOr(passMark))
}

// Package rules is the policy that decides by written rules and, where none
// matches, by a short list of clues that it learned from examples.
package rules

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"

	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/policy"
)

//go:embed plugin.yaml
var manifest []byte

// format is a JSON list of clues, the surest first.
const format = "clues/1"

// Plugin returns policy/rules.
func Plugin() sdk.Plugin { return policy.Plugin(manifest, rulesPolicy{}) }

type rulesPolicy struct{}

func (rulesPolicy) Formats() []string { return []string{format, policy.Untrained} }

func (rulesPolicy) Train(ctx context.Context, t policy.Training) (policy.Weights, error) {
	// Written rules are not stored, but a slip in them is best found now.
	if _, err := parseRules(t.Options, t.Schema); err != nil {
		return policy.Weights{}, err
	}
	clues, err := learn(ctx, t)
	if err != nil {
		return policy.Weights{}, err
	}
	data, err := json.Marshal(clues)
	return policy.Weights{Format: format, Data: data}, err
}

func (rulesPolicy) Load(_ context.Context, s policy.Stored) (policy.Model, error) {
	rules, err := parseRules(s.Options, s.Schema)
	if err != nil {
		return nil, err
	}
	m := &model{labels: s.Schema.Labels, rules: rules, enums: enumsOf(s.Schema)}
	switch s.Format {
	case policy.Untrained:
	case format:
		if m.clues, err = readClues(s.Data, s.Schema); err != nil {
			return nil, fmt.Errorf("the model is damaged: %w; train it again", err)
		}
	default:
		return nil, fmt.Errorf("cannot read a model of the format %q; train it again", s.Format)
	}
	return m, nil
}

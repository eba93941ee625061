// Package llm is the policy that has a language model decide, through the
// host's llm service.
package llm

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"

	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/llm"
	"github.com/tenon/tenon/sdk/policy"
)

//go:embed plugin.yaml
var manifest []byte

// format is a JSON list of examples.
const format = "examples/1"

// Plugin returns policy/llm.
func Plugin() sdk.Plugin { return policy.Plugin(manifest, llmPolicy{}) }

type settings struct {
	Model        string `json:"model"`
	Instructions string `json:"instructions"`
	Examples     int    `json:"examples"`
}

func settingsOf(options sdk.Values) (s settings, err error) {
	if err = options.Decode(&s); err == nil && s.Examples < 0 {
		err = fmt.Errorf("option examples must be 0 or more, not %d", s.Examples)
	}
	return s, err
}

type llmPolicy struct{}

func (llmPolicy) Formats() []string { return []string{format, policy.Untrained} }

func (llmPolicy) Train(_ context.Context, t policy.Training) (policy.Weights, error) {
	s, err := settingsOf(t.Options)
	if err != nil {
		return policy.Weights{}, err
	}
	data, err := json.Marshal(chooseExamples(t, s.Examples))
	return policy.Weights{Format: format, Data: data}, err
}

func (llmPolicy) Load(_ context.Context, stored policy.Stored) (policy.Model, error) {
	s, err := settingsOf(stored.Options)
	if err != nil {
		return nil, err
	}
	m := &model{settings: s, schema: stored.Schema}
	switch stored.Format {
	case policy.Untrained:
	case format:
		if m.examples, err = readExamples(stored.Data, len(stored.Schema.Labels), s.Examples); err != nil {
			return nil, fmt.Errorf("the model is damaged: %w; train it again", err)
		}
	default:
		return nil, fmt.Errorf("cannot read a model of the format %q; train it again", stored.Format)
	}
	return m, nil
}

type model struct {
	settings
	schema   policy.Schema
	examples []example
}

func (m *model) Score(ctx context.Context, query policy.Query) (policy.Scores, error) {
	q := newQuestion(m.schema, query)
	if len(q.allowed) == 0 {
		return q.scores(policy.OutOfScope, 1), nil
	}
	reply, err := llm.Ask(ctx, llm.Request{Model: m.Model, Schema: q.replySchema(), Messages: []llm.Message{
		{Role: llm.System, Text: q.prompt(m.Instructions, m.examples)},
		{Role: llm.User, Text: string(encode(inputOf(query.Input)))},
	}})
	if err != nil {
		return policy.Scores{}, err
	}
	if reply.StopReason != llm.EndTurn {
		return policy.Scores{}, fmt.Errorf("the model gave no decision (its reply ended with %s); try another model", reply.StopReason)
	}
	return q.read(reply.Text)
}

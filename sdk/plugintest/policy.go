package plugintest

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/policy"
)

// A PolicyInput is a gate's decision space, its data, and queries to score.
type PolicyInput struct {
	Schema   policy.Schema
	Examples []policy.Example
	Seed     uint64
	// Weights, if it has a format, is loaded in place of training. That may be
	// policy.Untrained.
	Weights policy.Weights
	// Options are as a user would write them in gate.yaml.
	Options map[string]any
	Queries []policy.Query
	// Model answers a policy that requires "llm".
	Model Model
}

// A PolicyOutcome is a model, and its scores for each query in order.
type PolicyOutcome struct {
	Weights policy.Weights
	Scores  []policy.Scores
}

// Policy has the plugin train a model, load it and score the queries. The
// policy's own error or panic, on any query, is an *sdk.CallError. Scores that
// a host would refuse are an sdk.ErrInvalidResult.
func Policy(ctx context.Context, p sdk.Plugin, in PolicyInput) (PolicyOutcome, error) {
	out := PolicyOutcome{Weights: in.Weights}
	values, err := configure(p, policy.Kind, in.Options)
	if err != nil {
		return out, err
	}
	conn, stop, err := connectWithModel(p, in.Model)
	if err != nil {
		return out, err
	}
	defer stop()
	client := policy.NewClient(conn)
	defer client.Close()
	if in.Weights.Format == "" {
		out.Weights, err = client.Train(ctx, policy.Training{Schema: in.Schema, Examples: in.Examples, Seed: in.Seed, Options: values})
		if err != nil {
			return out, err
		}
	}
	model := policy.NewHandle(policy.Stored{Weights: out.Weights, Schema: in.Schema, Options: values})
	answers, err := client.Score(ctx, model, in.Queries, 0)
	for i, answer := range answers {
		if answer.Err == nil {
			answer.Err = answer.Check(len(in.Schema.Labels))
		}
		if answer.Err != nil {
			return out, fmt.Errorf("query %d: %w", i+1, answer.Err)
		}
		out.Scores = append(out.Scores, answer.Scores)
	}
	return out, err
}

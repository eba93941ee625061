package rules_test

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/plugins/policy/rules"
	"github.com/tenon/tenon/sdk/plugintest"
	"github.com/tenon/tenon/sdk/policy"
)

func ExamplePlugin() {
	labels := []policy.Label{{Name: "refund"}, {Name: "track"}}
	query := policy.Query{Input: policy.Input{Text: "where is my parcel"}}
	outcome, err := plugintest.Policy(context.Background(), rules.Plugin(), plugintest.PolicyInput{
		Schema:  policy.Schema{Labels: labels},
		Weights: policy.Weights{Format: policy.Untrained},
		Options: map[string]any{"rules": []any{map[string]any{"label": "track", "keywords": []string{"parcel"}}}},
		Queries: []policy.Query{query},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(labels[query.Best(outcome.Scores[0].Labels)].Name)
	// Output: track
}

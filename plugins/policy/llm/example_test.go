package llm_test

import (
	"context"
	"fmt"

	llmpolicy "github.com/tenon/tenon/plugins/policy/llm"
	"github.com/tenon/tenon/sdk/llm"
	"github.com/tenon/tenon/sdk/plugintest"
	"github.com/tenon/tenon/sdk/policy"
)

func ExamplePlugin() {
	labels := []policy.Label{{Name: "refund"}, {Name: "track"}}
	query := policy.Query{Input: policy.Input{Text: "where is my parcel"}}
	outcome, err := plugintest.Policy(context.Background(), llmpolicy.Plugin(), plugintest.PolicyInput{
		Schema:  policy.Schema{Labels: labels},
		Weights: policy.Weights{Format: policy.Untrained},
		Model: func(context.Context, llm.Request) (llm.Reply, error) {
			return llm.Reply{Text: `{"label": "track", "confidence": 0.9}`}, nil
		},
		Queries: []policy.Query{query},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(labels[query.Best(outcome.Scores[0].Labels)].Name)
	// Output: track
}

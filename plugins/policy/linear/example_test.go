package linear_test

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/plugins/policy/linear"
	"github.com/tenon/tenon/sdk/plugintest"
	"github.com/tenon/tenon/sdk/policy"
)

func ExamplePlugin() {
	labels := []policy.Label{{Name: "refund"}, {Name: "track"}}
	query := policy.Query{Input: policy.Input{Text: "where is my parcel"}}
	outcome, err := plugintest.Policy(context.Background(), linear.Plugin(), plugintest.PolicyInput{
		Schema: policy.Schema{Labels: labels},
		Examples: []policy.Example{
			{Input: policy.Input{Text: "I want my money back"}, Label: 0},
			{Input: policy.Input{Text: "has the parcel shipped"}, Label: 1},
		},
		Queries: []policy.Query{query},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(labels[query.Best(outcome.Scores[0].Labels)].Name)
	// Output: track
}

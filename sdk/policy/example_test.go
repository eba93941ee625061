package policy_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/sdk/plugintest"
	"github.com/tenon/tenon/sdk/policy"
)

const manifest = "kind: policy\nid: names\nversion: 1.0.0\ndescription: Chooses the label that the text names\n"

// byName needs no training.
type byName struct{ labels []policy.Label }

func (byName) Formats() []string { return []string{policy.Untrained} }

func (byName) Train(context.Context, policy.Training) (policy.Weights, error) {
	return policy.Weights{Format: policy.Untrained}, nil
}

func (byName) Load(_ context.Context, s policy.Stored) (policy.Model, error) {
	return byName{s.Schema.Labels}, nil
}

func (m byName) Score(_ context.Context, q policy.Query) (policy.Scores, error) {
	scores := make([]float32, len(m.labels))
	for i, label := range m.labels {
		scores[i] = 5 * float32(strings.Count(q.Text, label.Name))
	}
	return policy.Scores{Labels: scores}, nil
}

// A main would hand the plugin to sdk.Serve.
func Example() {
	outcome, err := plugintest.Policy(context.Background(), policy.Plugin([]byte(manifest), byName{}), plugintest.PolicyInput{
		Schema:  policy.Schema{Labels: []policy.Label{{Name: "start"}, {Name: "stop"}}},
		Queries: []policy.Query{{Input: policy.Input{Text: "please stop"}}},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(outcome.Scores[0].Labels)
	// Output: [0 5]
}

package slots

import (
	"context"
	"slices"

	"github.com/tenon/tenon/plugins/policy/linear/internal/classify"
	"github.com/tenon/tenon/plugins/policy/linear/internal/table"
	"github.com/tenon/tenon/sdk/policy"
)

// A guesser picks an enum's value from the whole input, as high from "this is urgent".
type guesser struct {
	// values names the classes; the empty one leaves the slot unfilled.
	values []string
	model  *classify.Model
}

func trainGuessers(ctx context.Context, w *table.Writer, t policy.Training, implied map[string]bool) error {
	enums := slices.DeleteFunc(slices.Clone(t.Schema.Slots), func(s policy.Slot) bool {
		return s.Type != policy.Enum || !implied[s.Name] || len(s.Values) >= table.MaxColumns
	})
	w.Uint(len(enums))
	for _, slot := range enums {
		values := append([]string{""}, slot.Values...)
		w.Text(slot.Name)
		w.Uint(len(values))
		for _, value := range values {
			w.Text(value)
		}
		var examples []policy.Example
		for _, e := range t.Examples {
			if e.Label != policy.OutOfScope && slices.Contains(t.Schema.Labels[e.Label].Slots, slot.Name) {
				examples = append(examples, policy.Example{Input: e.Input, Label: max(0, slices.Index(values, e.Slots[slot.Name]))})
			}
		}
		err := classify.Train(ctx, w, classify.Task{
			Examples: examples, Labels: len(values), Cost: 1, Seed: t.Seed,
			MaxWeights: maxWeights / 2 / len(enums), Progress: func(float64) {},
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func readGuessers(r *table.Reader, schema policy.Schema) map[string]guesser {
	guessers := map[string]guesser{}
	for range r.Uint(len(schema.Slots)) {
		var g guesser
		name := r.Text()
		for range r.Uint(table.MaxColumns) {
			g.values = append(g.values, r.Text())
		}
		g.model = classify.Read(r, len(g.values))
		guessers[name] = g
	}
	return guessers
}

func (g guesser) guess(in policy.Input) string {
	_, best, _ := g.model.Score(policy.Query{Input: in})
	return g.values[best]
}

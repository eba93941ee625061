package linear

import (
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/sdk/policy"
)

func schemaOf(labels ...string) (s policy.Schema) {
	for _, name := range labels {
		s.Labels = append(s.Labels, policy.Label{Name: name})
	}
	return s
}

// pairs turns name=value into fields.
func pairs(list ...string) (fields []policy.Field) {
	for _, pair := range list {
		name, value, _ := strings.Cut(pair, "=")
		fields = append(fields, policy.Field{Name: name, Value: value})
	}
	slices.SortStableFunc(fields, func(a, b policy.Field) int { return strings.Compare(a.Name, b.Name) })
	return fields
}

func input(text string, context ...string) policy.Input {
	return policy.Input{Text: text, Context: pairs(context...)}
}

// rows labels the texts of each group with its index.
func rows(groups ...[]string) (examples []policy.Example) {
	for label, texts := range groups {
		for _, text := range texts {
			examples = append(examples, policy.Example{Input: input(text), Label: label})
		}
	}
	return examples
}

// filled is an example of label 0 with slots given as name=value.
func filled(text string, slots ...string) policy.Example {
	e := policy.Example{Input: input(text), Slots: map[string]string{}}
	for _, f := range pairs(slots...) {
		e.Slots[f.Name] = f.Value
	}
	return e
}

func training(schema policy.Schema, examples []policy.Example) policy.Training {
	return policy.Training{Schema: schema, Examples: examples, Seed: 1, Options: []byte("{}"), Progress: func(float64) {}}
}

func train(t testing.TB, schema policy.Schema, examples []policy.Example) policy.Weights {
	t.Helper()
	w, err := linear{}.Train(t.Context(), training(schema, examples))
	if err != nil {
		t.Fatal(err)
	}
	return w
}

type fitted struct {
	t      testing.TB
	model  policy.Model
	labels int
}

func load(t testing.TB, schema policy.Schema, w policy.Weights) fitted {
	t.Helper()
	m, err := linear{}.Load(t.Context(), policy.Stored{Weights: w, Schema: schema})
	if err != nil {
		t.Fatal(err)
	}
	return fitted{t, m, len(schema.Labels)}
}

func fit(t testing.TB, schema policy.Schema, examples []policy.Example) fitted {
	t.Helper()
	return load(t, schema, train(t, schema, examples))
}

func (f fitted) score(in policy.Input, excluded ...int) policy.Scores {
	f.t.Helper()
	s, err := f.model.Score(f.t.Context(), policy.Query{Input: in, Excluded: excluded})
	if err == nil {
		err = s.Check(f.labels)
	}
	if err != nil {
		f.t.Fatal(err)
	}
	return s
}

func (f fitted) best(in policy.Input) int { return policy.Query{}.Best(f.score(in).Labels) }

func (f fitted) want(label int, in policy.Input) {
	f.t.Helper()
	if got := f.best(in); got != label {
		f.t.Errorf("%.80v: label %d, want %d", in, got, label)
	}
}

func (f fitted) wantAccuracy(least float64, examples []policy.Example) {
	f.t.Helper()
	right := 0
	for _, e := range examples {
		if f.best(e.Input) == e.Label {
			right++
		}
	}
	if got := float64(right) / float64(len(examples)); got < least {
		f.t.Errorf("accuracy %.3f, want at least %.3f", got, least)
	}
}

var (
	lights = []string{"turn on the lights", "it's too dark in here", "switch the lamp on", "lights on please", "brighten the kitchen"}
	music  = []string{"play some jazz", "put on a song", "I'd like to hear music", "play my playlist", "start the next track"}
)

package linear

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tenon/tenon/sdk/policy"
)

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

func noise(r *rand.Rand) []string {
	return []string{
		fmt.Sprintf("request=%x", r.Uint64()), fmt.Sprint("load=", r.Float64()),
		"theme=" + pick(r, "dark", "light", "auto"), fmt.Sprint("when=", 1700000000+r.IntN(1e6)),
	}
}

func TestFieldsInformTheLabel(t *testing.T) {
	for name, row := range map[string]func(*rand.Rand) (text string, label int, fields []string){
		"state reverses the text": func(r *rand.Rand) (string, int, []string) {
			topic, state := r.IntN(2), r.IntN(2)
			return pick(r, [][]string{lights, music}[topic]...), topic ^ state, []string{fmt.Sprint("state=s", state)}
		},
		"threshold": func(r *rand.Rand) (string, int, []string) {
			amount := r.IntN(3000)
			return pick(r, "refund this", "I want my money back"), oneIf(amount > 500), []string{fmt.Sprint("amount=", amount)}
		},
		"band": func(r *rand.Rand) (string, int, []string) {
			x := r.Float64()*60 - 20
			return "", oneIf(x > 5) + oneIf(x > 18), []string{fmt.Sprint("degrees=", x)}
		},
		"threshold depends on the text": func(r *rand.Rand) (string, int, []string) {
			amount, kind := r.IntN(1000), r.IntN(2)
			return []string{"refund this", "send a payment"}[kind], oneIf(amount > 300) ^ kind, []string{fmt.Sprint("amount=", amount)}
		},
		"threshold depends on a field": func(r *rand.Rand) (string, int, []string) {
			amount, tier := r.IntN(1000), r.IntN(2)
			return "", oneIf(amount > 200+500*tier), []string{fmt.Sprint("amount=", amount), fmt.Sprint("tier=t", tier)}
		},
		"two fields": func(r *rand.Rand) (string, int, []string) {
			a, b := r.IntN(2), r.IntN(2)
			return "", a ^ b, []string{fmt.Sprint("a=", a == 1), fmt.Sprint("b=", b == 1)}
		},
		"text in a field": func(r *rand.Rand) (string, int, []string) {
			topic := r.IntN(2)
			return "", topic, []string{fmt.Sprintf("body=hello, %s, thanks from user %d", pick(r, [][]string{lights, music}[topic]...), r.IntN(1e6))}
		},
		"entry of a list": func(r *rand.Rand) (string, int, []string) {
			tags := []string{"tags=" + pick(r, "a", "b", "c"), "tags=" + pick(r, "d", "e", "vip")}
			return "help", oneIf(tags[1] == "tags=vip"), tags
		},
	} {
		for size, least := range map[int]float64{50: 0.85, 400: 0.97} {
			t.Run(fmt.Sprint(name, "/", size), func(t *testing.T) {
				r := rand.New(rand.NewPCG(1, 2))
				examples := make([]policy.Example, size+400)
				for i := range examples {
					text, label, fields := row(r)
					examples[i] = policy.Example{Input: policy.Input{Text: text, Fields: pairs(fields...), Context: pairs(noise(r)...)}, Label: label}
				}
				fit(t, schemaOf("x", "y", "z"), examples[:size]).wantAccuracy(least, examples[size:])
			})
		}
	}
}

func TestInteractionFromFourRows(t *testing.T) {
	var examples []policy.Example
	for i := range 4 {
		examples = append(examples, policy.Example{Input: input([]string{"yes", "no"}[i/2], fmt.Sprint("asked=q", i%2)), Label: i/2 ^ i%2})
	}
	m := fit(t, schemaOf("keep", "delete"), examples)
	m.wantAccuracy(1, examples)
	if e := m.score(examples[1].Input).Evidence; len(e) == 0 || e[0].Text != "asked=q1" {
		t.Errorf("evidence %v", e)
	}
}

func TestIrrelevantContextIsIgnored(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var examples []policy.Example
	for i := range 600 {
		// The counter rises with the label, as it does in a sorted file.
		text := fmt.Sprint(pick(r, [][]string{lights, music}[i/300]...), " ", r.IntN(50))
		examples = append(examples, policy.Example{Input: input(text, append(noise(r), fmt.Sprint("line=", i))...), Label: i / 300})
	}
	m := fit(t, schemaOf("lights", "music"), examples)
	with, without := m.score(input("lamp", append(noise(r), "line=9000")...)), m.score(input("lamp"))
	if !slices.Equal(with.Labels, without.Labels) {
		t.Errorf("noise moved the scores from %v to %v", without.Labels, with.Labels)
	}
}

package runtime

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func successes(k, n int) []float64 {
	return append(slices.Repeat([]float64{1}, k), make([]float64, n-k)...)
}

func TestIntervalOfADifference(t *testing.T) {
	for want, got := range map[estimate]estimate{
		{0.2, 0.0524, 0.3339}: wilson(successes(56, 70)).minus(wilson(successes(48, 80))),
		{0, -0.2775, 0.2775}:  wilson(successes(0, 10)).minus(wilson(successes(0, 10))),
	} {
		if got.rounded() != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestIntervalCoversTheTrueLift(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	arm := func(rates ...float64) estimate {
		var scores []float64
		for _, rate := range slices.Repeat(rates, 3) {
			scores = append(scores, float64(int(random.Float64()+rate)))
		}
		return wilson(scores)
	}
	const runs, lift = 4000, 0.3
	covered := 0
	for range runs {
		if e := arm(0.95, 0.8, 0.5).minus(arm(0.75, 0.4, 0.2)); e.Low <= lift && lift <= e.High {
			covered++
		}
	}
	if covered < runs*95/100 {
		t.Errorf("covered %d of %d", covered, runs)
	}
}

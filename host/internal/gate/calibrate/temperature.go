// Package calibrate turns a policy's scores into confidence that means
// something, and chooses the threshold below which a gate abstains.
package calibrate

import (
	"math"
	"slices"
)

// negligible is the logit, below the top, whose probability no longer counts.
const negligible = -20

// Softmax writes to p the probabilities that scores stand for.
func Softmax(p []float64, scores []float32, temperature float64) []float64 {
	// Every decision runs this on every label, so it avoids division and the NaN tests of max.
	top := scores[0]
	for _, score := range scores {
		if score > top {
			top = score
		}
	}
	p = slices.Grow(p[:0], len(scores))[:len(scores)]
	sharpness, total := 1/temperature, 0.0
	for i, score := range scores {
		p[i] = 0
		if logit := (float64(score) - float64(top)) * sharpness; logit > negligible {
			p[i] = math.Exp(logit)
			total += p[i]
		}
	}
	share := 1 / total
	for i := range p {
		p[i] *= share
	}
	return p
}

// A Sample is the scores of a held-out row, and which of them is right.
type Sample struct {
	Scores []float32
	Right  int
}

// Temperature returns the one that gives the samples the least log loss, or 1
// if they say nothing.
//
// As in Platt's method, each sample also counts a little for its strongest
// rival. Otherwise a set without a mistake would make every confidence 1.
func Temperature(samples []Sample) float64 {
	doubt := 1 / float64(len(samples)+2)
	// At the optimum, the expected score equals the score of the targets.
	var target, spread float64
	for _, s := range samples {
		right, rival := float64(s.Scores[s.Right]), math.Inf(-1)
		for i, score := range s.Scores {
			if i != s.Right {
				rival = max(rival, float64(score))
			}
		}
		if len(s.Scores) == 1 {
			rival = right
		}
		target += (1-doubt)*right + doubt*rival
		spread += math.Abs(right-rival) / float64(len(samples))
	}
	if spread == 0 {
		return 1
	}
	// The expected score falls as the temperature rises, so bisection finds it.
	low, high := math.Log(spread/1e3), math.Log(spread*1e3)
	var p []float64
	for range 14 {
		middle, expected := (low+high)/2, 0.0
		for _, s := range samples {
			p = Softmax(p, s.Scores, math.Exp(middle))
			for i, score := range s.Scores {
				expected += p[i] * float64(score)
			}
		}
		if expected > target {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp((low + high) / 2)
}

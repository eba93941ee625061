package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/host/internal/gate/measure"
)

// level is the chance, for one test, of a finding that is only luck.
const level = 0.01

// atLeast returns the chance of k or more successes in n trials.
func atLeast(k, n int, p float64) float64 {
	if k <= 0 || p >= 1 {
		return 1
	}
	total, logTerm := 0.0, float64(n)*math.Log(p)
	for i := n; i >= k && p > 0; i-- {
		total += math.Exp(logTerm)
		logTerm += math.Log(float64(i)/float64(n-i+1)) + math.Log1p(-p) - math.Log(p)
	}
	return min(total, 1)
}

// atMost returns the chance of k or fewer successes in n trials.
func atMost(k, n int, p float64) float64 { return atLeast(n-k, n, 1-p) }

// normalTail returns the chance of a standard normal value above z.
func normalTail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

// A comparison sets two ways of deciding side by side, on the same rows.
type comparison struct {
	// before and after are accuracies, and chance is that of so large a gain by
	// luck, by McNemar's exact test.
	before, after, chance float64
	// mended is the rows that only the second way got right, as the first saw them.
	mended []measure.Outcome
}

func (c comparison) gain() float64 { return c.after - c.before }

func (c comparison) evidence(before, after string) map[string]float64 {
	return map[string]float64{before: c.before, after: c.after}
}

// compare pairs outcomes by their rows' lines and texts, and ignores those without a partner.
func compare(before, after []measure.Outcome) (c comparison) {
	right := map[rowID]bool{}
	for _, o := range after {
		right[idOf(o)] = o.Right()
	}
	var n, was, is, broken int
	for _, o := range inScope(before) {
		if now, ok := right[idOf(o)]; ok {
			n, was, is, broken = n+1, was+one(o.Right()), is+one(now), broken+one(o.Right() && !now)
			if now && !o.Right() {
				c.mended = append(c.mended, o)
			}
		}
	}
	c.before, c.after, c.chance = ratio(was, n), ratio(is, n), atLeast(len(c.mended), len(c.mended)+broken, 0.5)
	return c
}

// A rowID tells rows apart, even in a JSON array on one line.
type rowID struct {
	line  int
	input string
}

func idOf(o measure.Outcome) rowID { return rowID{o.Line, fmt.Sprint(o.Input)} }

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

func ratio(n, of int) float64 { return float64(n) / float64(max(of, 1)) }

func percent(x float64) string { return fmt.Sprintf("%.1f%%", 100*x) }

func where[T any](all []T, keep func(T) bool) (kept []T) {
	for _, item := range all {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func count[T any](all []T, is func(T) bool) (n int) {
	for _, item := range all {
		n += one(is(item))
	}
	return n
}

func wrong(o measure.Outcome) bool { return !o.Right() }

func inScope(outcomes []measure.Outcome) []measure.Outcome {
	return where(outcomes, func(o measure.Outcome) bool { return o.Label != "" })
}

func countLabels(outcomes []measure.Outcome) map[string]int {
	counts := map[string]int{}
	for _, o := range inScope(outcomes) {
		counts[o.Label]++
	}
	return counts
}

// commonest lists the keys by falling count.
func commonest(counts map[string]int) []string {
	keys := slices.AppendSeq([]string{}, maps.Keys(counts))
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
	return keys
}

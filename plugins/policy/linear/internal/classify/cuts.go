package classify

import (
	"cmp"
	"slices"
)

// learntCuts bounds the thresholds learnt for one field.
const learntCuts = 16

type point struct {
	x     float64
	label int
}

// cuts returns the values of a number at which the label changes, in all rows
// or within one of the subsets.
func (s *survey) cuts(p *profile, subsets [][]int32) []float64 {
	var cuts []float64
	for _, rows := range append([][]int32{p.rows}, subsets...) {
		var points []point
		for _, row := range rows {
			if x, ok := p.numbers[row]; ok {
				points = append(points, point{x, s.labels[row]})
			}
		}
		slices.SortFunc(points, func(a, b point) int { return cmp.Or(cmp.Compare(a.x, b.x), a.label-b.label) })
		for queue := [][]point{points}; len(queue) > 0 && len(cuts) < learntCuts; queue = queue[1:] {
			part := queue[0]
			at := bestSplit(part)
			if at == 0 {
				continue
			}
			low, high := part[at-1].x, part[at].x
			if !slices.ContainsFunc(cuts, func(cut float64) bool { return low <= cut && cut < high }) {
				cuts = append(cuts, between(low, high))
			}
			queue = append(queue, part[:at], part[at:])
		}
	}
	return cuts
}

// bestSplit returns where to part sorted points so that their labels take least
// to describe, or 0 if no split saves more than it takes to state.
func bestSplit(points []point) int {
	left, right := map[int]int{}, map[int]int{}
	var gain float64 // against no split, leaving out the sizes of the parts
	for _, p := range points {
		right[p.label]++
	}
	n := len(points)
	best, most := 0, ln(float64(n+1))+float64(float64(len(right))/2)
	for i := 1; i < n; i++ {
		label := points[i-1].label
		gain += nLnN(left[label]+1) - nLnN(left[label]) + nLnN(right[label]-1) - nLnN(right[label])
		left[label]++
		right[label]--
		if saved := gain + nLnN(n) - nLnN(i) - nLnN(n-i); saved > most && points[i].x > points[i-1].x {
			best, most = i, saved
		}
	}
	return best
}

func nLnN(n int) float64 {
	if n <= 1 {
		return 0
	}
	return float64(float64(n) * ln(float64(n)))
}

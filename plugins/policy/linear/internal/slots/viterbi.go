package slots

import "github.com/tenon/tenon/plugins/policy/linear/internal/chars"

// Tag 0 is outside every slot; slot n begins with tag 2n+1 and goes on with 2n+2.
const outside = 0

func tagCount(slots int) int { return 2*slots + 1 }

func goesOn(tag int) bool { return tag != outside && tag%2 == 0 }

// afterKey is the feature of a token that follows one with this tag.
func afterKey(tag int) uint32 { return chars.Hash(0).With(chars.Hash(tag)).Key() }

// viterbi returns the legal tags with the highest score. Scores has a row of
// tags for each token, and moves one for each previous tag.
func viterbi(scores, moves []float32, tags int) []int {
	const never = -1e30
	n := len(scores) / tags
	back, totals := make([]int32, len(scores)), make([]float32, 2*tags)
	before, now := totals[:tags], totals[tags:]
	for tag := 1; tag < tags; tag++ {
		before[tag] = never
	}
	for i := range n {
		for tag := range tags {
			from, to := 0, tags
			if goesOn(tag) {
				from, to = tag-1, tag+1
			}
			best, most := from, before[from]+moves[from*tags+tag]
			for prev := from + 1; prev < to; prev++ {
				if total := before[prev] + moves[prev*tags+tag]; total > most {
					best, most = prev, total
				}
			}
			now[tag], back[i*tags+tag] = most+scores[i*tags+tag], int32(best)
		}
		before, now = now, before
	}
	path, tag := make([]int, n), outside
	for t, total := range before {
		if total > before[tag] {
			tag = t
		}
	}
	for i := n - 1; i >= 0; i-- {
		path[i], tag = tag, int(back[i*tags+tag])
	}
	return path
}

func spansOf(path []int) (spans []span) {
	for i, tag := range path {
		if goesOn(tag) && len(spans) > 0 {
			spans[len(spans)-1].to = i + 1
		} else if tag != outside {
			spans = append(spans, span{(tag - 1) / 2, i, i + 1})
		}
	}
	return spans
}

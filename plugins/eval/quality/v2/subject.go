package quality

import "slices"

const (
	// A passage is an anchor when its distinct terms weigh anchorWeight. One
	// term in common could be chance.
	statedWeight = 2
	learntWeight = 1
	anchorWeight = 4
	// maxLearnt keeps a long body from making every word part of its subject.
	maxLearnt = 120
)

// A subject is what a skill is about: the terms that its name, description and
// title state, and those learnt from the start of its core.
type subject struct {
	language language // of the description
	weights  termTable
	learnt   int
	pending  []term // seen since the last anchor

	shared []term // with the current passage
	ties   int
}

func (s *subject) state(terms []term) {
	for _, t := range terms {
		s.weights.set(t, statedWeight)
	}
}

// remember holds terms back until an anchor vouches for them, so that filler
// cannot vouch for itself.
func (s *subject) remember(terms []term) {
	if s.learnt < maxLearnt && len(s.pending) < 4*maxLearnt {
		s.pending = append(s.pending, terms...)
	}
}

func (s *subject) learn() {
	for _, t := range s.pending {
		if s.learnt < maxLearnt && s.weights.get(t) == 0 {
			s.weights.set(t, learntWeight)
			s.learnt++
		}
	}
	s.pending = s.pending[:0]
}

func (s *subject) startPassage() { s.shared, s.ties = s.shared[:0], 0 }

// weigh adds terms to the current passage. It returns the passage's ties to the
// subject, and whether any of these terms is one.
func (s *subject) weigh(terms []term) (ties int, own bool) {
	for _, t := range terms {
		weight := int(s.weights.get(t))
		own = own || weight > 0
		if own && s.ties >= anchorWeight {
			break
		}
		if weight > 0 && s.ties < anchorWeight && !slices.Contains(s.shared, t) {
			s.shared, s.ties = append(s.shared, t), s.ties+weight
		}
	}
	return s.ties, own
}

// gains reports whether n distinct terms are new to the subject.
func (s *subject) gains(terms []term, n int) bool {
	fresh := make([]term, 0, 2)
	for _, t := range terms {
		if s.weights.get(t) == 0 && !slices.Contains(fresh, t) {
			if fresh = append(fresh, t); len(fresh) >= n {
				return true
			}
		}
	}
	return false
}

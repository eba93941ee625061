package classify

import (
	"cmp"
	"slices"
)

// judge gives a field the uses for which there is evidence.
func (s *survey) judge(p *profile) {
	key, u := p.hash.Key(), &use{}
	for _, v := range p.views {
		passed, strongest := s.test(key, v)
		if passed && !v.binned {
			u.value = true
		}
		if passed && p.numbers != nil && u.steps == nil {
			u.cuts, u.steps = s.cuts(p, strongest), p.quantiles(stepBins)
		}
	}
	u.words = p.wordy && s.wordOdds(p) >= s.odds
	u.value = u.value || p.listed && u.words
	if u.value || u.words || u.steps != nil {
		s.uses[key] = u
	}
}

// admit takes fields on trust, when the text cannot decide and tests cannot
// help: words always, and values unless those in use part every clash.
func (s *survey) admit(profiles []*profile) {
	explained := len(s.uses) > 0 && !slices.ContainsFunc(s.clashes, func(pair [2]int32) bool {
		return !slices.ContainsFunc(profiles, func(p *profile) bool { return p.parts(s.uses[p.hash.Key()], pair) })
	})
	for _, p := range profiles {
		key := p.hash.Key()
		u := cmp.Or(s.uses[key], &use{})
		u.words = p.wordy
		if !explained {
			u.value = p.repeats
			if p.numbers != nil && u.steps == nil {
				u.cuts, u.steps = s.cuts(p, nil), p.quantiles(stepBins)
			}
		}
		if u.value || u.words || u.steps != nil {
			s.uses[key], s.general[key] = u, true
		}
	}
}

package classify

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/plugins/policy/linear/internal/chars"
	"github.com/tenon/tenon/sdk/policy"
)

const (
	maxFields = 512
	// A survey reads this many rows, and this many bytes of each text.
	maxSurveyed, surveyedText = 20000, 1024
	// shortValue is the most bytes of a value that is taken as a category.
	shortValue = 64
	// Under fewRows, a test can hardly show that a field matters.
	fewRows = 60
	// crossOdds is the evidence at which a word or field is crossed with a field.
	crossOdds = 2
)

// A survey finds the fields that bear on the label. Keeping the others would
// let the classifier explain its hard rows by noise.
type survey struct {
	uses uses
	// partners holds the words and fields that each field interacts with, and
	// general the fields that interact with everything.
	partners map[[2]uint32]bool
	general  map[uint32]bool

	labels []int // by surveyed row, from 0
	// subsets holds, for each word and field value, its rows in order of label.
	subsets []subset
	// clashes pairs rows that have the same text and different labels.
	clashes [][2]int32
	odds    float64 // the evidence that a field needs
}

type subset struct {
	// partner is the key of the word, or of the field that has the value.
	partner uint32
	rows    []int32
}

func (s *survey) interacts(field uint32, with anchor) bool {
	if with.field == 0 {
		return s.general[field] || s.partners[[2]uint32{field, with.hash.Key()}]
	}
	return s.general[field] || s.general[with.field] ||
		s.partners[[2]uint32{field, with.field}] || s.partners[[2]uint32{with.field, field}]
}

func newSurvey(ctx context.Context, t Task) (*survey, error) {
	s := &survey{uses: uses{}, partners: map[[2]uint32]bool{}, general: map[uint32]bool{}}
	if !slices.ContainsFunc(t.Examples, func(e policy.Example) bool { return len(e.Fields)+len(e.Context) > 0 }) {
		return s, nil
	}
	examples := sample(t)
	s.odds = min(max(float64(len(examples))/20, 1.5), 30)
	profiles := profileFields(examples)
	s.index(examples, profiles)
	textFails := 5*len(s.clashes) >= len(examples)
	profiles = slices.DeleteFunc(profiles, func(p *profile) bool { return p.isSerial(textFails) })
	for _, p := range profiles {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		s.judge(p)
	}
	if textFails && (len(s.uses) == 0 || len(examples) < fewRows) {
		s.admit(profiles)
	}
	return s, nil
}

// sample returns the examples to survey, in their order, with rare labels kept.
func sample(t Task) []policy.Example {
	if len(t.Examples) <= maxSurveyed {
		return t.Examples
	}
	counts := map[int]int{}
	for _, e := range t.Examples {
		counts[e.Label]++
	}
	random := rand.New(rand.NewPCG(t.Seed, 1))
	var kept []policy.Example
	for _, e := range t.Examples {
		if random.IntN(len(t.Examples)) < maxSurveyed || random.IntN(counts[e.Label]) < 50 {
			kept = append(kept, e)
		}
	}
	return kept
}

func (s *survey) index(examples []policy.Example, profiles []*profile) {
	words := map[uint32][]int32{}
	var p passage
	note := func(row int32, salt chars.Hash, text string) (whole chars.Hash) {
		p.read(salt, head(text, surveyedText))
		for _, t := range p.terms {
			if whole = whole.With(t.hash); t.text != "" {
				words[t.hash.Key()] = append(words[t.hash.Key()], row)
			}
		}
		return whole
	}
	last := map[chars.Hash]int32{}
	for i, e := range examples {
		text := note(int32(i), 0, e.Text)
		s.labels = append(s.labels, e.Label+1)
		if before, ok := last[text]; ok && s.labels[before] != s.labels[i] {
			s.clashes = append(s.clashes, [2]int32{before, int32(i)})
		}
		last[text] = int32(i)
	}
	for _, f := range profiles {
		for _, v := range f.views {
			for _, rows := range v.rowsByValue() {
				s.addSubset(f.hash.Key(), rows)
			}
		}
		if f.wordy {
			for i, row := range f.rows {
				note(row, f.hash, f.fields[i].text())
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(words)) {
		s.addSubset(key, words[key])
	}
}

func (s *survey) addSubset(partner uint32, rows []int32) {
	if len(rows) > 2 {
		s.subsets = append(s.subsets, subset{partner, s.byLabel(rows)})
	}
}

func (s *survey) byLabel(rows []int32) []int32 {
	slices.SortFunc(rows, func(a, b int32) int { return cmp.Or(s.labels[a]-s.labels[b], int(a-b)) })
	return rows
}

// judge gives a field the uses for which there is evidence.
func (s *survey) judge(p *profile) {
	key, u := p.hash.Key(), &use{}
	for _, v := range p.views {
		passed, strongest := s.test(key, v)
		if passed && !v.binned {
			u.value = true
		}
		if passed && p.numbers != nil && u.steps == nil {
			u.cuts, u.steps = s.cuts(p, strongest), p.quantiles(16)
		}
	}
	u.words = p.wordy && s.wordOdds(p) >= s.odds
	u.value = u.value || p.listed && u.words
	if u.value || u.words || u.steps != nil {
		s.uses[key] = u
	}
}

// admit takes fields on trust, when the text cannot decide and tests cannot help.
func (s *survey) admit(profiles []*profile) {
	for _, p := range profiles {
		u := cmp.Or(s.uses[p.hash.Key()], &use{})
		u.value, u.words = u.value || p.repeats, p.wordy
		if p.numbers != nil && u.steps == nil {
			u.cuts, u.steps = s.cuts(p, nil), p.quantiles(16)
		}
		if u.value || u.words || u.steps != nil {
			s.uses[p.hash.Key()], s.general[p.hash.Key()] = u, true
		}
	}
}

package classify

import (
	"cmp"
	"maps"
	"slices"
)

// The tests here give the odds that a field depends on the label, against its
// being drawn at random. For a random field such odds average 1, so they reach
// k at most once in k times; a mean of them has the same property.

// certain caps odds, to keep them finite.
const certain = 1e100

// test reports whether a view of a field bears on the label: alone, beside some
// word or value, or by parting rows with the same text. It records the partners,
// and returns the subsets with most evidence.
func (s *survey) test(field uint32, v view) (passed bool, strongest [][]int32) {
	type found struct {
		subset
		odds float64
	}
	var partners []found
	counts := make([]float64, len(v.shares))
	var sum float64
	for _, sub := range s.subsets {
		if sub.partner == field {
			continue
		}
		odds := s.oddsIn(sub.rows, v, counts)
		if sum += odds; odds >= crossOdds {
			partners = append(partners, found{sub, odds})
		}
	}
	all := make([]int32, len(s.labels))
	for row := range all {
		all[row] = int32(row)
	}
	parts := s.clashOdds(v) >= s.odds
	if !parts && s.oddsIn(s.byLabel(all), v, counts) < s.odds && sum < s.odds*float64(max(1, len(s.subsets))) {
		return false, nil
	}
	s.general[field] = s.general[field] || parts
	slices.SortStableFunc(partners, func(a, b found) int { return cmp.Compare(b.odds, a.odds) })
	for i, p := range partners {
		s.partners[[2]uint32{field, p.partner}] = true
		if i < 6 {
			strongest = append(strongest, p.rows)
		}
	}
	return true, strongest
}

// oddsIn asks whether, among rows in order of label, a label's earlier values
// predict its next better than the field's overall shares do. Counts is scratch.
func (s *survey) oddsIn(rows []int32, v view, counts []float64) float64 {
	// every is the odds that many labels have values of their own; one, that one has.
	every, one, labels := 1.0, 0.0, 0.0
	for len(rows) > 0 {
		odds, n := 1.0, 0
		for ; n < len(rows) && s.labels[rows[n]] == s.labels[rows[0]]; n++ {
			value := v.values[rows[n]]
			odds = min(certain, odds*(counts[value]/v.shares[value]+1)/float64(n+1))
			counts[value]++
		}
		for _, row := range rows[:n] {
			counts[v.values[row]] = 0
		}
		every, one, labels = min(certain, every*(odds+0.25)/1.25), one+odds, labels+1
		rows = rows[n:]
	}
	return between(every, one/labels)
}

// clashOdds asks whether the field differs when the same text has another label.
func (s *survey) clashOdds(v view) float64 {
	const slip = 0.05
	var same float64
	for _, share := range v.shares {
		same += float64(share * share)
	}
	if same <= slip || same >= 1 {
		return 0
	}
	odds := 1.0
	for _, pair := range s.clashes {
		if v.values[pair[0]] == v.values[pair[1]] {
			odds *= slip / same
		} else {
			odds = min(certain, odds*(1-slip)/(1-same))
		}
	}
	return odds
}

// wordOdds asks whether the rows that share a word of the field share a label.
func (s *survey) wordOdds(p *profile) float64 {
	var text passage
	rowsOf, labels := map[uint32][]int32{}, make([]int32, len(p.rows))
	for i, f := range p.fields {
		labels[i] = int32(s.labels[p.rows[i]])
		text.read(p.hash, head(f.text(), surveyedText))
		for _, t := range text.terms {
			if t.text != "" {
				rowsOf[t.hash.Key()] = append(rowsOf[t.hash.Key()], int32(i))
			}
		}
	}
	shares := newView(labels, slices.Max(s.labels)+1, false).shares
	counts := make([]float64, len(shares))
	var sum, words float64
	for _, key := range slices.Sorted(maps.Keys(rowsOf)) {
		if len(rowsOf[key]) < 2 {
			continue
		}
		clear(counts)
		odds := 1.0
		for n, i := range rowsOf[key] {
			odds = min(certain, odds*(counts[labels[i]]/shares[labels[i]]+1)/float64(n+1))
			counts[labels[i]]++
		}
		sum, words = sum+odds, words+1
	}
	return sum / max(1, words)
}

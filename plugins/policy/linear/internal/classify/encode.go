package classify

import (
	"slices"

	"github.com/tenon/tenon/plugins/policy/linear/internal/svm"
	"github.com/tenon/tenon/sdk/policy"
)

// encode must give the values that Model.Score gives.
func (d *dataset) encode(row *svm.Row, in policy.Input) {
	row.Features, row.Groups = row.Features[:0], row.Groups[:0]
	var words []anchor
	d.eachPassage(in, func(p *passage) {
		d.encodePassage(row, p)
		if len(d.survey.uses) > 0 {
			words = p.appendAnchors(words)
		}
	})
	var facts []fact
	for f := range fieldsOf(in) {
		if u := d.survey.uses[f.hash.Key()]; u != nil {
			facts = u.appendFacts(facts, f)
		}
	}
	room := maxFacts / len(d.Rows)
	if len(facts) > room {
		facts = slices.DeleteFunc(facts, func(f fact) bool { return f.minor })
		facts = facts[:min(len(facts), room)]
	}
	cross(facts, words, func(f int, with anchor, key uint32, value float32) {
		if with.hash != 0 {
			if room == 0 || !d.survey.interacts(facts[f].field, with) {
				return
			}
			room--
		}
		id := d.intern(key, maxFeatures*5/4)
		if int(id) == len(d.Scales) {
			d.Scales, d.rarities = append(d.Scales, 1), append(d.rarities, 1/rarityUnit)
		}
		if id >= 0 {
			row.Features = append(row.Features, svm.Entry{ID: id, Value: value / d.Scales[id]})
		}
	})
}

func (d *dataset) encodePassage(row *svm.Row, p *passage) {
	features, groups := len(row.Features), len(row.Groups)
	var length float32
	for i := range p.terms {
		t := &p.terms[i]
		value, scale, squares := damped(t.count), scaleOf(d.unseen), float32(0)
		if id, ok := d.ids[t.hash.Key()]; ok {
			scale = d.Scales[id]
			row.Features = append(row.Features, svm.Entry{ID: id, Value: value})
		}
		if t.text != "" {
			if group, ok := d.groupOf[t.hash]; ok {
				squares = d.squares[group]
				row.Groups = append(row.Groups, svm.Entry{ID: group, Value: value})
			}
		}
		t.value = value * scale
		length += squared(value, scale, squares)
	}
	factor := normaliser(length)
	for i := features; i < len(row.Features); i++ {
		row.Features[i].Value *= factor * termWeight
	}
	for i := groups; i < len(row.Groups); i++ {
		row.Groups[i].Value *= factor
	}
}

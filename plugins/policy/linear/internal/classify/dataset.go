package classify

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/plugins/policy/linear/internal/chars"
	"github.com/tenon/tenon/plugins/policy/linear/internal/svm"
	"github.com/tenon/tenon/sdk/policy"
)

// These bound the memory of training. Features and words are taken from rows in
// random order until there is no room; later ones count as unseen.
const (
	maxFeatures = 2 << 20
	maxWords    = 1 << 20
	maxText     = 96 << 20 // bytes; beyond it the longest texts are cut
	maxCrosses  = 24 << 20
)

// A dataset is the examples as numbers.
type dataset struct {
	svm.Problem
	ids      map[uint32]int32
	keys     []uint32
	counts   []int32 // of rows with the feature; 0 for facts, which are not scaled
	lastRow  []int32
	rarities []uint8
	groupOf  map[chars.Hash]int32
	groupLen []int32 // counts the n-grams that found no room too
	squares  []float32
	unseen   uint8

	survey  *survey
	longest int
	passage passage
}

func newDataset(ctx context.Context, t Task, s *survey) (*dataset, error) {
	d := &dataset{
		ids: map[uint32]int32{}, groupOf: map[chars.Hash]int32{}, survey: s,
		unseen: rarity(0, len(t.Examples)), longest: longestText(t.Examples),
	}
	for _, i := range rand.New(rand.NewPCG(t.Seed, 0)).Perm(len(t.Examples)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		d.eachPassage(t.Examples[i].Input, func(p *passage) { d.count(p, int32(i)+1) })
	}
	for _, count := range d.counts {
		d.rarities = append(d.rarities, rarity(int(count), len(t.Examples)))
		d.Scales = append(d.Scales, scaleOf(d.rarities[len(d.rarities)-1]))
	}
	for group, ids := range d.Groups {
		sum := float32(float32(int(d.groupLen[group])-len(ids)) * scaleOf(d.unseen) * scaleOf(d.unseen))
		for _, id := range ids {
			sum += float32(d.Scales[id] * d.Scales[id])
		}
		d.squares = append(d.squares, sum)
	}
	d.Rows = make([]svm.Row, len(t.Examples))
	var row svm.Row
	for i, e := range t.Examples {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		d.encode(&row, e.Input)
		d.Rows[i] = svm.Row{Features: slices.Clone(row.Features), Groups: slices.Clone(row.Groups), Label: e.Label}
	}
	d.ids, d.groupOf, d.lastRow = nil, nil, nil
	d.Prepare()
	return d, nil
}

// longestText returns the length to cut texts at, so that all fit in maxText.
func longestText(examples []policy.Example) int {
	for limit := 1 << 24; ; limit -= limit/4 + 1 {
		total := 0
		for _, e := range examples {
			total += min(len(e.Text), limit)
			for _, list := range [...][]policy.Field{e.Fields, e.Context} {
				for _, f := range list {
					total += max(0, min(len(f.Value), limit)-shortValue)
				}
			}
		}
		if total <= maxText {
			return limit
		}
	}
}

func head(s string, bytes int) string { return s[:min(len(s), bytes)] }

func (d *dataset) eachPassage(in policy.Input, visit func(*passage)) {
	d.passage.read(0, head(in.Text, d.longest))
	visit(&d.passage)
	for f := range fieldsOf(in) {
		if u := d.survey.uses[f.hash.Key()]; u != nil && u.words {
			d.passage.read(f.hash, head(f.text(), d.longest))
			visit(&d.passage)
		}
	}
}

// intern returns a feature's id, or -1 if there are limit features already.
func (d *dataset) intern(key uint32, limit int) int32 {
	id, ok := d.ids[key]
	if !ok {
		if len(d.keys) >= limit {
			return -1
		}
		id = int32(len(d.keys))
		d.ids[key] = id
		d.keys, d.counts, d.lastRow = append(d.keys, key), append(d.counts, 0), append(d.lastRow, 0)
	}
	return id
}

func (d *dataset) count(p *passage, row int32) {
	note := func(id int32) {
		if id >= 0 && d.lastRow[id] != row {
			d.lastRow[id] = row
			d.counts[id]++
		}
	}
	for i := range p.terms {
		t := &p.terms[i]
		if t.text == "" {
			note(d.intern(t.hash.Key(), maxFeatures*3/4))
			continue
		}
		note(d.intern(t.hash.Key(), maxFeatures))
		group, ok := d.groupOf[t.hash]
		if !ok {
			if len(d.Groups) == maxWords {
				continue
			}
			group = d.addGroup(t.hash, p.gramsOf(t))
		}
		for _, id := range d.Groups[group] {
			note(id)
		}
	}
}

func (d *dataset) addGroup(word chars.Hash, grams []uint32) int32 {
	ids := make([]int32, 0, len(grams))
	for _, key := range grams {
		if id := d.intern(key, maxFeatures*7/8); id >= 0 {
			ids = append(ids, id)
		}
	}
	d.groupOf[word] = int32(len(d.Groups))
	d.Groups, d.groupLen = append(d.Groups, ids), append(d.groupLen, int32(len(grams)))
	return d.groupOf[word]
}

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
	room := maxCrosses / len(d.Rows)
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
	var l lengths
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
		l.add(value, scale, squares)
	}
	terms, grams := l.factors()
	for i := features; i < len(row.Features); i++ {
		row.Features[i].Value *= terms
	}
	for i := groups; i < len(row.Groups); i++ {
		row.Groups[i].Value *= grams
	}
}

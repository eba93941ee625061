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
	maxFacts    = 24 << 20 // in all rows, and as many crosses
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

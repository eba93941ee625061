// Package classify learns and scores labels from an input's text, fields and context.
package classify

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/tenon/tenon/plugins/policy/linear/internal/table"
	"github.com/tenon/tenon/plugins/policy/linear/internal/work"
	"github.com/tenon/tenon/sdk/policy"
)

// A Task is a classifier to train.
type Task struct {
	// Examples has at least one row. Those out of scope count against every label.
	Examples []policy.Example
	Labels   int
	Cost     float32
	Seed     uint64
	// MaxWeights bounds the weights that are stored.
	MaxWeights int
	Progress   func(done float64)
}

const (
	maxThreads = 12
	// maxBoost bounds how much more an error costs on a rare label.
	maxBoost = 10
	// coarseness is the step of stored weights, against their root mean square.
	coarseness = 0.9
)

// A column is one label's weights, in whole steps.
type column struct {
	ids        []int32
	weights    []int16
	step, bias float32
}

// Train writes a classifier that Read reads.
func Train(ctx context.Context, w *table.Writer, t Task) error {
	s, err := newSurvey(ctx, t)
	if err != nil {
		return err
	}
	d, err := newDataset(ctx, t, s)
	if err != nil {
		return err
	}
	counts, total, taught := make([]int, t.Labels), 0, 0
	for _, e := range t.Examples {
		if e.Label != policy.OutOfScope {
			total++
			if counts[e.Label]++; counts[e.Label] == 1 {
				taught++
			}
		}
	}
	columns := make([]column, t.Labels)
	err = work.Each(ctx, t.Labels, maxThreads, t.Progress, func(label int) {
		if counts[label] > 0 {
			boost := min(max(float32(total)/float32(taught*counts[label]), 1), maxBoost)
			weights, bias := d.Solve(ctx, label, t.Cost*boost, t.Cost, t.Seed)
			columns[label] = quantise(weights, bias, t.MaxWeights/taught)
		}
	})
	if err != nil {
		return err
	}
	w.Uint(t.Labels)
	for label, c := range columns {
		w.Bool(counts[label] > 0)
		w.Float(float64(c.step))
		w.Float(float64(c.bias))
	}
	w.Uint(len(s.uses))
	for _, key := range slices.Sorted(maps.Keys(s.uses)) {
		w.Uint(int(key))
		s.uses[key].write(w)
	}
	w.Uint(int(d.unseen))
	table.Write(w, d.transpose(columns))
	return nil
}

// quantise rounds weights to whole steps, and keeps at most limit of them.
func quantise(weights []float32, bias float32, limit int) column {
	var squares float64
	var sizes []float32
	for _, w := range weights {
		if w != 0 {
			squares += float64(w * w)
			sizes = append(sizes, max(w, -w))
		}
	}
	c := column{bias: bias}
	if squares == 0 {
		return c
	}
	// Rounding errors add up, so a few large weights need a finer step than many small ones.
	largest := slices.Max(sizes)
	c.step = max(min(coarseness*sqrt(float32(squares/float64(len(sizes)))), largest/24), largest/(math.MaxInt16-1))
	floor := c.step / 2
	if len(sizes) > limit {
		slices.Sort(sizes)
		floor = max(floor, sizes[len(sizes)-limit-1])
	}
	for id, w := range weights {
		if w > floor || w < -floor {
			c.ids, c.weights = append(c.ids, int32(id)), append(c.weights, int16(math.Round(float64(w/c.step))))
		}
	}
	return c
}

// transpose turns labels' weights into features' rows. A rare feature without
// weights is left out, since it differs little from one never seen.
func (d *dataset) transpose(columns []column) []table.Row {
	rows := make([]table.Row, len(d.keys))
	for label, c := range columns {
		for i, id := range c.ids {
			rows[id].Cells = append(rows[id].Cells, table.Cell{Column: uint16(label), Weight: c.weights[i]})
		}
	}
	kept := rows[:0]
	for id, row := range rows {
		if len(row.Cells) > 0 || d.counts[id] > 1 {
			kept = append(kept, table.Row{Key: d.keys[id], Rarity: d.rarities[id], Cells: row.Cells})
		}
	}
	return kept
}

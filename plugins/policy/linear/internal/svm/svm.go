// Package svm fits one-against-rest linear classifiers with squared hinge loss,
// by dual coordinate descent.
//
// Every product is converted before it is added. That forbids fused
// multiply-add, so all architectures compute the same weights.
package svm

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
)

// An Entry gives a row a value for a feature or for a group.
type Entry struct {
	ID    int32
	Value float32
}

// A Row is an example. A group stands for all of its features, as a word does
// for its character n-grams, which keeps rows short.
type Row struct {
	Features, Groups []Entry
	Label            int
	square           float32
}

// A Problem is the examples that all labels share.
type Problem struct {
	Rows   []Row
	Groups [][]int32
	// Scales multiplies each feature's values.
	Scales []float32
}

const (
	biasValue = 0.3
	// Each round looks for rows inside the margin, then passes over those alone.
	rounds, passes = 5, 2
	// A small problem gets more rounds, up to this many visits to rows.
	minVisits, maxRounds = 20000, 30
)

// Prepare must be called once, before Solve.
func (p *Problem) Prepare() {
	values := make([]float32, len(p.Scales))
	var touched []int32
	for i := range p.Rows {
		row := &p.Rows[i]
		touched = touched[:0]
		for _, e := range row.Features {
			values[e.ID] += e.Value
			touched = append(touched, e.ID)
		}
		for _, e := range row.Groups {
			for _, id := range p.Groups[e.ID] {
				values[id] += e.Value
			}
			touched = append(touched, p.Groups[e.ID]...)
		}
		row.square = biasValue * biasValue
		for _, id := range touched {
			x := values[id] * p.Scales[id]
			row.square += float32(x * x)
			values[id] = 0
		}
	}
}

// A weight is kept multiplied by its scale, so that scoring a group only adds.
type weight struct{ scaled, scaleSquared float32 }

type solver struct {
	*Problem
	label   int
	weights []weight
	bias    float32
	duals   []float32
	active  []int32
}

// Solve returns the weights and bias that tell one label from the rest. An
// error costs own on the label's rows and rest on the others.
func (p *Problem) Solve(ctx context.Context, label int, own, rest float32, seed uint64) (weights []float32, bias float32) {
	s := solver{Problem: p, label: label, weights: make([]weight, len(p.Scales)), duals: make([]float32, len(p.Rows))}
	for id, scale := range p.Scales {
		s.weights[id].scaleSquared = scale * scale
	}
	random := rand.New(rand.NewPCG(seed, uint64(label)))
	positives := 0
	for i := range p.Rows {
		if p.Rows[i].Label == label {
			positives++
		}
	}
	intake := 2*positives + 200
	for i := range p.Rows {
		if p.Rows[i].Label == label || random.IntN(len(p.Rows)) < intake {
			s.active = append(s.active, int32(i))
		}
	}
	for round := range min(max(rounds, minVisits/len(p.Rows)), maxRounds) {
		if round > 0 {
			s.screen(intake << min(round-1, 8))
		}
		for range passes {
			random.Shuffle(len(s.active), func(i, j int) { s.active[i], s.active[j] = s.active[j], s.active[i] })
			for n, i := range s.active {
				if n%1024 == 0 && ctx.Err() != nil {
					return nil, 0
				}
				s.step(i, own, rest)
			}
			s.active = slices.DeleteFunc(s.active, func(i int32) bool { return s.duals[i] == 0 })
		}
	}
	weights = make([]float32, len(p.Scales))
	for id, w := range s.weights {
		weights[id] = w.scaled / p.Scales[id]
	}
	return weights, s.bias
}

func (s *solver) groupSum(group int32) (sum float32) {
	weights := s.weights
	for _, id := range s.Groups[group] {
		sum += weights[id].scaled
	}
	return sum
}

func (s *solver) featureSum(row *Row) float32 {
	sum, weights := s.bias, s.weights
	for _, e := range row.Features {
		sum += float32(e.Value * weights[e.ID].scaled)
	}
	return sum
}

// step moves one row's dual variable to its best value.
func (s *solver) step(i int32, own, rest float32) {
	row := &s.Rows[i]
	score := s.featureSum(row)
	for _, e := range row.Groups {
		score += float32(e.Value * s.groupSum(e.ID))
	}
	sign, ridge := float32(-1), 0.5/rest
	if row.Label == s.label {
		sign, ridge = 1, 0.5/own
	}
	slope := float32(sign*score) - 1 + float32(ridge*s.duals[i])
	dual := max(0, s.duals[i]-slope/(row.square+ridge))
	change := sign * (dual - s.duals[i])
	if change == 0 {
		return
	}
	s.duals[i] = dual
	s.bias += float32(change * (biasValue * biasValue))
	weights := s.weights
	for _, e := range row.Features {
		w := &weights[e.ID]
		w.scaled += float32(change * e.Value * w.scaleSquared)
	}
	for _, e := range row.Groups {
		by := change * e.Value
		for _, id := range s.Groups[e.ID] {
			w := &weights[id]
			w.scaled += float32(by * w.scaleSquared)
		}
	}
}

// screen makes active the idle rows that lie furthest inside the margin. Each
// group is summed once, so it costs far less than a pass.
func (s *solver) screen(limit int) {
	sums := make([]float32, len(s.Groups))
	for group := range sums {
		sums[group] = s.groupSum(int32(group))
	}
	var inside []Entry
	for i := range s.Rows {
		if s.duals[i] > 0 {
			continue
		}
		row := &s.Rows[i]
		margin := s.featureSum(row)
		for _, e := range row.Groups {
			margin += float32(e.Value * sums[e.ID])
		}
		if row.Label != s.label {
			margin = -margin
		}
		if margin < 1 {
			inside = append(inside, Entry{int32(i), margin})
		}
	}
	if len(inside) > limit {
		slices.SortFunc(inside, func(a, b Entry) int { return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.ID, b.ID)) })
		inside = inside[:limit]
	}
	for _, e := range inside {
		s.active = append(s.active, e.ID)
	}
}

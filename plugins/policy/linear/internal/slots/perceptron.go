package slots

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/plugins/policy/linear/internal/table"
)

const (
	// Passes are added until training has made minSteps.
	minPasses, maxPasses, minSteps = 10, 60, 3000
	// dropout is the share of features, out of 256, hidden at each step, so that
	// no value is known by its own words alone.
	dropout = 77
	// margin is the lead that each right tag must have.
	margin = 8
	// maxCells bounds features times tags.
	maxCells = 8 << 20
	// resolution is the stored steps in one update.
	resolution = 4
)

// A sequence is a piece of text with its right tags.
type sequence struct {
	features [][]uint32
	tags     []int
}

// A perceptron is averaged over its steps. Its weights are whole numbers, so
// every architecture computes the same ones.
type perceptron struct {
	tags    int
	ids     map[uint32]uint32
	keys    []uint32 // the first are those of the moves
	weights []float32
	delays  []int64 // each update times the step at which it came
	steps   int64
}

func newPerceptron(slots int) *perceptron {
	p := &perceptron{tags: tagCount(slots), ids: map[uint32]uint32{}}
	for tag := range p.tags {
		p.ids[afterKey(tag)] = uint32(tag)
		p.keys = append(p.keys, afterKey(tag))
	}
	return p
}

// intern replaces keys with ids, and drops those for which there is no room.
func (p *perceptron) intern(keys []uint32) []uint32 {
	ids := keys[:0]
	for _, key := range keys {
		id, ok := p.ids[key]
		if !ok {
			if len(p.keys)*p.tags >= maxCells {
				continue
			}
			id = uint32(len(p.keys))
			p.ids[key], p.keys = id, append(p.keys, key)
		}
		ids = append(ids, id)
	}
	return ids
}

func (p *perceptron) train(ctx context.Context, sequences []sequence, random *rand.Rand) {
	p.weights, p.delays = make([]float32, len(p.keys)*p.tags), make([]int64, len(p.keys)*p.tags)
	var kept [pieceTokens][]uint32
	scores := make([]float32, pieceTokens*p.tags)
	for range min(max(minPasses, minSteps/max(1, len(sequences))), maxPasses) {
		random.Shuffle(len(sequences), func(i, j int) { sequences[i], sequences[j] = sequences[j], sequences[i] })
		for _, s := range sequences {
			if ctx.Err() != nil {
				return
			}
			for i, ids := range s.features {
				kept[i] = drop(kept[i][:0], ids, random)
				p.score(scores[i*p.tags:][:p.tags], kept[i])
				scores[i*p.tags+s.tags[i]] -= margin
			}
			p.correct(kept[:], s.tags, viterbi(scores[:len(s.tags)*p.tags], p.weights, p.tags))
		}
	}
}

func drop(kept, ids []uint32, random *rand.Rand) []uint32 {
	var chance uint64
	for i, id := range ids {
		if chance >>= 8; i%8 == 0 {
			chance = random.Uint64()
		}
		if uint8(chance) >= dropout {
			kept = append(kept, id)
		}
	}
	return kept
}

func (p *perceptron) score(scores []float32, ids []uint32) {
	clear(scores)
	for _, id := range ids {
		for tag, w := range p.weights[int(id)*len(scores):][:len(scores)] {
			scores[tag] += w
		}
	}
}

func (p *perceptron) correct(features [][]uint32, want, got []int) {
	update := func(id, tag int, by int64) {
		p.weights[id*p.tags+tag] += float32(by)
		p.delays[id*p.tags+tag] += by * p.steps
	}
	wantBefore, gotBefore := outside, outside
	for i := range want {
		if want[i] != got[i] {
			for _, id := range features[i] {
				update(int(id), want[i], 1)
				update(int(id), got[i], -1)
			}
		}
		update(wantBefore, want[i], 1)
		update(gotBefore, got[i], -1)
		wantBefore, gotBefore = want[i], got[i]
	}
	p.steps++
}

// rows returns at most limit of the averaged weights, the largest.
func (p *perceptron) rows(limit int) (rows []table.Row) {
	averages := make([]int16, len(p.weights))
	var sizes []int16
	for i, w := range p.weights {
		average := math.Round(float64(resolution*(int64(w)*p.steps-p.delays[i])) / float64(max(1, p.steps)))
		if averages[i] = int16(min(max(average, -math.MaxInt16), math.MaxInt16)); averages[i] != 0 {
			sizes = append(sizes, max(averages[i], -averages[i]))
		}
	}
	var floor int16
	if len(sizes) > limit {
		slices.Sort(sizes)
		floor = sizes[len(sizes)-limit-1]
	}
	for id, key := range p.keys {
		row := table.Row{Key: key}
		for tag, w := range averages[id*p.tags:][:p.tags] {
			if w > floor || w < -floor {
				row.Cells = append(row.Cells, table.Cell{Column: uint16(tag), Weight: w})
			}
		}
		if row.Cells != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

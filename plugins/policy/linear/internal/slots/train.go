// Package slots learns to fill a label's slots: by tagging the words that hold
// a value, and by classifying the input for enum values that are only implied.
package slots

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/tenon/tenon/plugins/policy/linear/internal/table"
	"github.com/tenon/tenon/plugins/policy/linear/internal/work"
	"github.com/tenon/tenon/sdk/policy"
)

const (
	maxSlots = 100 // of one label
	// maxTokens bounds what one label's tagger learns from; rows are taken at random.
	maxTokens  = 200_000
	maxThreads = 4
	// maxWeights bounds the stored weights of all taggers.
	maxWeights = 2 << 20
)

// A lesson is what one label's examples taught.
type lesson struct {
	slots []policy.Slot
	rows  []table.Row
	// By slot: implied says that some value was not in the text, and idle that
	// some enum value was in the text without filling a slot.
	implied, idle []bool
	// dotted says that some value ended in punctuation, as "Jr." does.
	dotted []bool
}

// Train writes what Read reads.
func Train(ctx context.Context, w *table.Writer, t policy.Training, progress func(float64)) error {
	lessons, examples := make([]lesson, len(t.Schema.Labels)), make([][]*policy.Example, len(t.Schema.Labels))
	taggers := 0
	for label, l := range t.Schema.Labels {
		if len(l.Slots) > maxSlots {
			return fmt.Errorf("the label %q has %d slots and the limit is %d; list only those that it needs", l.Name, len(l.Slots), maxSlots)
		}
		lessons[label].slots = slotsOf(t.Schema, label)
		taggers += min(1, len(l.Slots))
	}
	for i, e := range t.Examples {
		if e.Label != policy.OutOfScope {
			examples[e.Label] = append(examples[e.Label], &t.Examples[i])
		}
	}
	err := work.Each(ctx, len(lessons), maxThreads, progress, func(label int) {
		if l := &lessons[label]; len(l.slots) > 0 {
			l.learn(ctx, examples[label], rand.New(rand.NewPCG(t.Seed, uint64(label))), maxWeights/taggers)
		}
	})
	if err != nil {
		return err
	}
	implied := map[string]bool{}
	for _, l := range lessons {
		w.Uint(len(l.slots))
		for i, slot := range l.slots {
			w.Text(slot.Name)
			w.Bool(l.idle[i])
			w.Bool(l.dotted[i])
			implied[slot.Name] = implied[slot.Name] || l.implied[i]
		}
		if len(l.slots) > 0 {
			table.Write(w, l.rows)
		}
	}
	return trainGuessers(ctx, w, t, implied)
}

// slotsOf returns the slots that a label may have.
func slotsOf(schema policy.Schema, label int) (slots []policy.Slot) {
	for _, slot := range schema.Slots {
		if slices.Contains(schema.Labels[label].Slots, slot.Name) {
			slots = append(slots, slot)
		}
	}
	return slots
}

func (l *lesson) learn(ctx context.Context, examples []*policy.Example, random *rand.Rand, limit int) {
	l.implied, l.idle, l.dotted = make([]bool, len(l.slots)), make([]bool, len(l.slots)), make([]bool, len(l.slots))
	var lexicons []lexicon
	for _, slot := range l.slots {
		lexicons = append(lexicons, newLexicon(slot))
	}
	p, room := newPerceptron(len(l.slots)), maxTokens
	var sequences []sequence
	for _, i := range random.Perm(len(examples)) {
		if room <= 0 || ctx.Err() != nil {
			break
		}
		tokens := tokenise(examples[i].Text)
		tags := l.tag(*examples[i], tokens, lexicons)
		for from, to := 0, 0; from < len(tags); from = to {
			to = pieceEnd(tokens, from)
			// Most pieces of a long text hold no value, and its first shows that well enough.
			if goesOn(tags[from]) || from > 0 && slices.Max(tags[from:to]) == outside {
				continue
			}
			s := sequence{features(examples[i].Text, tokens[from:to], lexicons), slices.Clone(tags[from:to])}
			for n, keys := range s.features {
				s.features[n] = p.intern(keys)
			}
			sequences, room = append(sequences, s), room-(to-from)
		}
	}
	p.train(ctx, sequences, random)
	l.rows = p.rows(limit)
}

// tag returns the right tags of an example, or nil if the text puts all values in
// words of its own, which would be taught as meaning nothing.
func (l *lesson) tag(e policy.Example, tokens []token, lexicons []lexicon) []int {
	spans, missing := align(e, tokens, l.slots)
	for _, m := range mentions(tokens, lexicons) {
		if !slices.ContainsFunc(spans, m.overlaps) && m.value != e.Slots[l.slots[m.slot].Name] {
			l.idle[m.slot] = true
		}
	}
	reworded := false
	for _, slot := range missing {
		l.implied[slot] = true
		reworded = reworded || l.slots[slot].Type != policy.Enum
	}
	if reworded && len(spans) == 0 {
		return nil
	}
	tags := make([]int, len(tokens))
	for _, s := range spans {
		l.dotted[s.slot] = l.dotted[s.slot] || tokens[s.to-1].isStop()
		for i := s.from; i < s.to; i++ {
			tags[i] = 2*s.slot + 1 + min(1, i-s.from)
		}
	}
	return tags
}

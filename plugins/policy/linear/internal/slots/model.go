package slots

import (
	"slices"

	"github.com/tenon/tenon/plugins/policy/linear/internal/chars"
	"github.com/tenon/tenon/plugins/policy/linear/internal/table"
	"github.com/tenon/tenon/sdk/policy"
)

// A Model fills slots. It is safe for concurrent use.
type Model struct {
	taggers  []*tagger // by label; nil for one without slots
	guessers map[string]guesser
}

type tagger struct {
	// slots are in the order of training. One that the label has lost since has no name.
	slots        []policy.Slot
	lexicons     []lexicon
	idle, dotted []bool
	table        *table.Table
}

// Read reads what Train wrote. The model is usable only if r met no fault.
func Read(r *table.Reader, schema policy.Schema) *Model {
	m := &Model{taggers: make([]*tagger, len(schema.Labels))}
	lexicons := map[string]lexicon{}
	for _, slot := range schema.Slots {
		lexicons[slot.Name] = newLexicon(slot)
	}
	for label := range schema.Labels {
		t, allowed := &tagger{}, slotsOf(schema, label)
		for range r.Uint(maxSlots) {
			var slot policy.Slot
			name := r.Text()
			if i := slices.IndexFunc(allowed, func(s policy.Slot) bool { return s.Name == name }); i >= 0 {
				slot = allowed[i]
			}
			t.slots, t.lexicons = append(t.slots, slot), append(t.lexicons, lexicons[name])
			t.idle, t.dotted = append(t.idle, r.Bool()), append(t.dotted, r.Bool())
		}
		if len(t.slots) > 0 {
			t.table = table.Read(r, tagCount(len(t.slots)))
			m.taggers[label] = t
		}
	}
	m.guessers = readGuessers(r, schema)
	return m
}

// Fill returns the values of a label's slots: parts of the text as they are
// written, and for enums the schema's spelling.
func (m *Model) Fill(label int, in policy.Input) map[string]string {
	t := m.taggers[label]
	if t == nil {
		return nil
	}
	tokens := tokenise(in.Text)
	found, written := t.tag(in.Text, tokens), mentions(tokens, t.lexicons)
	values := map[string]string{}
	for i, slot := range t.slots {
		var value string
		if slot.Type == policy.Enum {
			value = t.enumValue(i, found, written)
			if g, ok := m.guessers[slot.Name]; ok && value == "" {
				value = g.guess(in)
			}
			if !slices.Contains(slot.Values, value) {
				continue
			}
		} else if s := found[i]; s.to > 0 {
			value = in.Text[tokens[s.from].start:tokens[s.to-1].end]
		}
		if value != "" && slot.Name != "" {
			values[slot.Name] = value
		}
	}
	return values
}

// enumValue returns the value that was tagged. Failing that it takes one that
// no slot claims, unless the examples showed that such words can mean nothing.
func (t *tagger) enumValue(slot int, found []span, written []mention) (value string) {
	for _, m := range written {
		switch {
		case m.slot != slot:
		case m.overlaps(found[slot]):
			return m.value
		case value == "" && !t.idle[slot] && !slices.ContainsFunc(found, m.overlaps):
			value = m.value
			found[slot] = m.span
		}
	}
	return value
}

// trim removes what few examples cannot teach the tagger to leave out: the
// punctuation after a value, and whatever surrounds a number.
func (t *tagger) trim(s span, tokens []token) span {
	if t.slots[s.slot].Type == policy.Number {
		if i := slices.IndexFunc(tokens[s.from:s.to], func(t token) bool { return t.class == chars.Digit }); i >= 0 {
			return span{s.slot, s.from + i, s.from + i + 1}
		}
	}
	for s.to > s.from && !t.dotted[s.slot] && tokens[s.to-1].isStop() {
		s.to--
	}
	return s
}

// tag returns each slot's likeliest span, or an empty one.
func (t *tagger) tag(text string, tokens []token) []span {
	tags := tagCount(len(t.slots))
	moves := make([]float32, tags*tags)
	for tag := range tags {
		t.table.Add(moves[tag*tags:], t.table.Find(afterKey(tag)), 1)
	}
	found, leads := make([]span, len(t.slots)), make([]float32, len(t.slots))
	for from, to := 0, 0; from < len(tokens); from = to {
		to = pieceEnd(tokens, from)
		scores := make([]float32, (to-from)*tags)
		for i, keys := range features(text, tokens[from:to], t.lexicons) {
			for _, key := range keys {
				t.table.Add(scores[i*tags:], t.table.Find(key), 1)
			}
		}
		path := viterbi(scores, moves, tags)
		for _, s := range spansOf(path) {
			if s = t.trim(s, tokens[from:to]); s.from == s.to {
				continue
			}
			var lead float32
			for i := s.from; i < s.to; i++ {
				lead += scores[i*tags+path[i]] - scores[i*tags+outside]
			}
			if found[s.slot].to == 0 || lead > leads[s.slot] {
				found[s.slot], leads[s.slot] = span{s.slot, from + s.from, from + s.to}, lead
			}
		}
	}
	return found
}

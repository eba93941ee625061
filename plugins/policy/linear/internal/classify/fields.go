package classify

import (
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/tenon/tenon/plugins/policy/linear/internal/chars"
	"github.com/tenon/tenon/plugins/policy/linear/internal/table"
	"github.com/tenon/tenon/sdk/policy"
)

const (
	// maxEntries bounds the entries of a list that count as values.
	maxEntries = 32
	// maxCrossed bounds the words, and the facts, of one input that are crossed.
	maxCrossed = 48
	maxCuts    = 64

	factValue = 0.7
	stepValue = 0.2
)

// A use says how a field informs the decision. Fields without one are ignored.
type use struct {
	// value takes the whole value as a category, and words reads it as text.
	value, words bool
	// cuts are thresholds where the label changes, and steps are quantiles.
	cuts, steps []float64
}

type uses map[uint32]*use

// A field is all entries of one name.
type field struct {
	hash    chars.Hash
	entries []policy.Field
}

func fieldsOf(in policy.Input) iter.Seq[field] {
	return func(yield func(field) bool) {
		for i, list := range [...][]policy.Field{in.Fields, in.Context} {
			for len(list) > 0 {
				n := 1
				for n < len(list) && list[n].Name == list[0].Name {
					n++
				}
				if !yield(field{(fieldKind + chars.Hash(i)).Text(list[0].Name), list[:n]}) {
					return
				}
				list = list[n:]
			}
		}
	}
}

func (f field) text() string {
	if len(f.entries) == 1 {
		return f.entries[0].Value
	}
	var b strings.Builder
	for _, e := range f.entries {
		b.WriteString(e.Value + " ")
	}
	return b.String()
}

func (f field) category(value string) chars.Hash {
	return f.hash.With(0).Text(chars.Fold(strings.TrimSpace(value)))
}

func number(value string) (float64, bool) {
	if value == "" || value[0] > '9' {
		return 0, false
	}
	x, err := strconv.ParseFloat(value, 64)
	return x, err == nil && math.Abs(x) <= math.MaxFloat64
}

// A fact is a feature of a field: it has this value, or lies on this side of a threshold.
type fact struct {
	hash   chars.Hash
	field  uint32
	value  float32
	source *policy.Field
	// minor facts are too many and too weak to cross.
	minor bool
}

func (u *use) appendFacts(facts []fact, f field) []fact {
	for i := range f.entries[:min(len(f.entries), maxEntries)] {
		e := &f.entries[i]
		if u.value {
			facts = append(facts, fact{f.category(e.Value), f.hash.Key(), factValue, e, false})
		}
		x, ok := number(e.Value)
		if !ok {
			continue
		}
		side := func(n int, cut float64) chars.Hash {
			if x > cut {
				return f.hash.With(chars.Hash(2*n + 2))
			}
			return f.hash.With(chars.Hash(2*n + 1))
		}
		for n, cut := range u.cuts {
			facts = append(facts, fact{side(n, cut), f.hash.Key(), factValue, e, false})
		}
		for n, step := range u.steps {
			facts = append(facts, fact{side(maxCuts+n, step), f.hash.Key(), stepValue, e, n%4 != 3})
		}
	}
	return facts
}

// An anchor is a word or a fact that facts are crossed with, so that it can
// mean one thing in one state and another in the next.
type anchor struct {
	hash  chars.Hash
	value float32
	// field is the field of a fact, and 0 for a word.
	field uint32
}

// cross calls visit with each fact's own feature, for which the anchor is the
// zero value, and with each of its crosses.
func cross(facts []fact, words []anchor, visit func(f int, with anchor, key uint32, value float32)) {
	anchors, crossed := words, 0
	for i, f := range facts {
		visit(i, anchor{}, f.hash.Key(), f.value)
		if f.minor || crossed == maxCrossed {
			continue
		}
		crossed++
		for _, a := range anchors {
			if a.field != f.field {
				visit(i, a, f.hash.With(a.hash).Key(), f.value*a.value)
			}
		}
		anchors = append(anchors, anchor{f.hash, f.value, f.field})
	}
}

func (u *use) write(w *table.Writer) {
	w.Bool(u.value)
	w.Bool(u.words)
	for _, list := range [][]float64{u.cuts, u.steps} {
		w.Uint(len(list))
		for _, x := range list {
			w.Float(x)
		}
	}
}

func readUse(r *table.Reader) *use {
	u := &use{value: r.Bool(), words: r.Bool()}
	for _, list := range []*[]float64{&u.cuts, &u.steps} {
		for range r.Uint(maxCuts) {
			*list = append(*list, r.Float(math.MaxFloat64))
		}
	}
	return u
}

// appendAnchors appends the words of a weighed passage, scaled to unit length.
func (p *passage) appendAnchors(anchors []anchor) []anchor {
	start, squares := len(anchors), float32(0)
	for i := 0; i < len(p.terms) && len(anchors) < maxCrossed; i++ {
		if t := &p.terms[i]; t.text != "" {
			anchors = append(anchors, anchor{hash: t.hash, value: t.value})
			squares += float32(t.value * t.value)
		}
	}
	for i := start; i < len(anchors); i++ {
		anchors[i].value /= sqrt(max(squares, 1))
	}
	return anchors
}

package classify

import (
	"strings"

	"github.com/tenon/tenon/sdk/policy"
)

const (
	maxEvidence = 5
	// maxShown bounds the bytes of a word or value in evidence.
	maxShown = 80
)

// evidence returns the words and fields that raised a label's score most. The
// words of a pair share its weight, and a cross counts for its field.
func (s *scoring) evidence(label int) []policy.Evidence {
	top, step := make([]policy.Evidence, 0, maxEvidence+1), s.steps[label]
	for _, p := range s.passages[:s.used] {
		s.creditWords(p, label)
		for i, credit := range s.credits {
			credit *= p.factor * step
			if at := rank(top, credit); at >= 0 {
				top = insert(top, at, shown(p.terms[i].text), credit)
			}
		}
	}
	var credit float32
	for i, c := range s.crosses {
		source := s.facts[c.fact].source
		credit += float32(c.value * s.table.Weight(c.at, label))
		if i+1 < len(s.crosses) && s.facts[s.crosses[i+1].fact].source == source {
			continue
		}
		if at := rank(top, credit*step); at >= 0 {
			top = insert(top, at, source.Name+"="+shown(source.Value), credit*step)
		}
		credit = 0
	}
	return top
}

func (s *scoring) creditWords(p *weighed, label int) {
	s.credits = resized(s.credits, len(p.terms))
	for i := range p.terms {
		t := &p.terms[i]
		if word := p.spelt[i]; word != nil {
			s.credits[i] += float32(word.sums[label] * damped(t.count))
			continue
		}
		own := float32(s.scaleAt(t.at) * termWeight * s.table.Weight(t.at, label))
		if t.text == "" {
			half := float32(own * damped(t.count) / 2)
			s.credits[t.from] += half
			s.credits[t.to] += half
			continue
		}
		for _, key := range p.gramsOf(t) {
			at := s.table.Find(key)
			own += float32(s.scaleAt(at) * s.table.Weight(at, label))
		}
		s.credits[i] += float32(own * damped(t.count))
	}
}

// rank returns where a weight belongs in top, or -1.
func rank(top []policy.Evidence, weight float32) int {
	at := len(top)
	for at > 0 && top[at-1].Weight < weight {
		at--
	}
	if weight <= 0 || at == maxEvidence {
		return -1
	}
	return at
}

func insert(top []policy.Evidence, at int, text string, weight float32) []policy.Evidence {
	top = append(top, policy.Evidence{})
	copy(top[at+1:], top[at:])
	top[at] = policy.Evidence{Text: text, Weight: weight}
	return top[:min(len(top), maxEvidence)]
}

func shown(text string) string {
	if len(text) > maxShown {
		return strings.ToValidUTF8(text[:maxShown], "") + "…"
	}
	return text
}

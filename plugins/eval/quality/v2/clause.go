package quality

import (
	"slices"
	"strings"
)

// emptyOccasions complete a cue, as in "when needed", and leave what follows
// them unattached.
var emptyOccasions = []string{"needed", "necessary", "required", "appropriate", "relevant", "useful"}

// A cuedSentence is a sentence with the leading cues that it has.
type cuedSentence struct {
	text, words string     // the latter is spaced
	leading     []foundCue // in the order of leadingCues
}

type foundCue struct {
	cue    string
	offset int // of its first occurrence in words
}

func findCues(sentence string) cuedSentence {
	s := cuedSentence{text: sentence, words: spaced(sentence)}
	// Few cues need a search, as few start with three bytes that the sentence has.
	var has [1 << 11]bool
	hash := func(s string) int { return (int(s[0])*961 + int(s[1])*31 + int(s[2])) % len(has) }
	for rest := s.words; len(rest) >= 3; rest = rest[1:] {
		has[hash(rest)] = true
	}
	for _, cue := range leadingCues {
		if !has[hash(cue)] {
			continue
		}
		if i := strings.Index(s.words, cue); i >= 0 {
			s.leading = append(s.leading, foundCue{cue, i})
		}
	}
	return s
}

// hasClause reports whether the words of a sentence, after the first skip, are
// more than a list of nouns. Some part between commas must tie a term to another
// word, or name an activity.
func hasClause(sentence string, skip int, v *vocabulary) bool {
	var (
		words, end, parts int
		specific, adrift  bool
	)
	for w := (word{}); w.next(sentence); end = w.end {
		if skip--; skip >= 0 {
			continue
		}
		lower := strings.ToLower(w.text)
		joins := lower == "and" || lower == "or"
		if parts == 0 || joins || strings.ContainsAny(sentence[end:w.end], ",;:") {
			words, specific = 0, false
			parts++
		}
		if joins {
			continue
		}
		words++
		adrift = adrift && w.grammar(v) == 0 || words == 1 && slices.Contains(emptyOccasions, lower)
		specific = specific || len(w.appendTerms(nil, v)) > 0
		if specific && !adrift && (words > 1 || w.dense || strings.HasSuffix(lower, "ing")) {
			return true
		}
	}
	return specific && !adrift && parts == 1 // as in "use before release"
}

// withoutCuedList cuts a sentence at a cue that only a list of nouns follows,
// which says no more than the keywords alone would.
func (s cuedSentence) withoutCuedList(v *vocabulary) string {
	sentence, words := s.text, s.words
	for _, found := range s.leading {
		cue, i := found.cue, found.offset
		if cue[0] != ' ' || hasClause(sentence, len(strings.Fields(words[:i+len(cue)])), v) {
			continue
		}
		var w word
		for range strings.Fields(words[:i]) {
			w.next(sentence)
		}
		return sentence[:w.end]
	}
	return sentence
}

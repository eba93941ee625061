package quality

import (
	"slices"
	"strings"
)

// emptyOccasions complete a cue, as in "when needed", and leave what follows
// them unattached.
var emptyOccasions = []string{"needed", "necessary", "required", "appropriate", "relevant", "useful"}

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
func withoutCuedList(sentence string, v *vocabulary) string {
	words := spaced(sentence)
	for _, cue := range leadingCues {
		i := strings.Index(words, cue)
		if i < 0 || cue[0] != ' ' || hasClause(sentence, len(strings.Fields(words[:i+len(cue)])), v) {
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

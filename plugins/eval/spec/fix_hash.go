package spec

import (
	"slices"
	"strings"
	"unicode"
)

// A reading is what an author meant by a "#" after a blank.
type reading int

const (
	unsure reading = iota
	asText
	asComment
)

var (
	noteWords = []string{"TODO", "FIXME", "NOTE", "XXX", "noqa", "yamllint"}
	// leadingWords cannot end a phrase, so what follows them belongs to it.
	leadingWords = []string{"a", "an", "the", "and", "or", "of", "with", "by", "as", "use", "uses", "using", "like"}
)

// readHash judges the "#" that starts rest, after the text before.
func readHash(before, rest string) reading {
	after := strings.TrimLeft(rest, "#")
	note := strings.TrimLeft(after, " \t")
	kept := strings.TrimRight(before, " \t")
	switch {
	case slices.ContainsFunc(noteWords, func(word string) bool { return strings.HasPrefix(note, word) }):
		return asComment
	case after != "" && !unicode.IsSpace(rune(after[0])) && len(before)-len(kept) < 2:
		return asText // "#42", "#general"
	case kept == "", len(before)-len(kept) >= 2, strings.ContainsAny(kept[len(kept)-1:], ".!?\n"), strings.HasSuffix(kept, "。"):
		return asComment
	case slices.Contains(leadingWords, strings.ToLower(kept[strings.LastIndexAny(kept, " \n")+1:])):
		return asText
	}
	return unsure
}

func isCommentLine(content string) bool {
	return strings.HasPrefix(content, "#") && readHash("", content) == asComment
}

// cutComment returns value without the comment that its author meant, and the
// reading of its first "#", which is where YAML cuts it.
//
// An unsure "#" stays in prose: text in a comment is lost in silence, whereas a
// comment in the text shows in the diff.
func cutComment(value string, prose bool) (kept string, first reading) {
	kept, first = value, asComment
	for i, seen := 0, false; i < len(value); i++ {
		if value[i] != '#' || i > 0 && !strings.ContainsAny(value[i-1:i], " \t\n") {
			continue
		}
		r := readHash(value[:i], value[i:])
		if !seen {
			first, seen = r, true
		}
		if r == asComment || r == unsure && !prose {
			return strings.TrimRight(value[:i], " \t\n"), first
		}
	}
	return kept, first
}

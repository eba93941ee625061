package bestpractice

import "github.com/tenon/tenon/plugins/eval/internal/jstext"

// A clause is an opening and then one of its endings, in any ASCII case. Like
// asm, it may start inside a word, so "cannot for" counts.
var negativeClauses = []struct {
	opening   string
	endings   []string
	wholeWord bool // the ending must end a word
}{
	{"don't use ", []string{"for", "when", "if", "on"}, false},
	{"dont use ", []string{"for", "when", "if", "on"}, false},
	{"skip ", []string{"for", "when", "if"}, false},
	{"avoid ", []string{"for", "when", "on", "using for", "using when", "using on"}, false},
	{"not ", []string{"for", "intended for", "suitable for", "meant for"}, true},
	{"never ", []string{"for", "use for"}, true},
	{"only ", []string{"for", "use for"}, true},
}

func hasNegativeTrigger(description string) bool {
	for _, clause := range negativeClauses {
		for i := range len(description) {
			if description[i]|('a'-'A') != clause.opening[0] || !jstext.HasPrefixFold(description[i:], clause.opening) {
				continue
			}
			rest := description[i+len(clause.opening):]
			for _, ending := range clause.endings {
				if jstext.HasPrefixFold(rest, ending) && (!clause.wholeWord || !jstext.StartsWithWord(rest[len(ending):])) {
					return true
				}
			}
		}
	}
	return false
}

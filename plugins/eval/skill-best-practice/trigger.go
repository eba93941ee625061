package bestpractice

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/plugins/eval/internal/jstext"
)

// A clause is an opening and then one of its endings, in any ASCII case. Like
// asm, it may start inside a word, so "cannot for" counts.
type clause struct {
	opening   string
	endings   []string
	wholeWord bool // the ending must end a word
}

var negativeClauses = []clause{
	{"don't use ", []string{"for", "when", "if", "on"}, false},
	{"dont use ", []string{"for", "when", "if", "on"}, false},
	{"skip ", []string{"for", "when", "if"}, false},
	{"avoid ", []string{"for", "when", "on", "using for", "using when", "using on"}, false},
	{"not ", []string{"for", "intended for", "suitable for", "meant for"}, true},
	{"never ", []string{"for", "use for"}, true},
	{"only ", []string{"for", "use for"}, true},
}

func hasNegativeTrigger(description string) bool {
	// Every opening ends in a space, so only the places after one need a look.
	for end := 0; ; {
		space := strings.IndexByte(description[end:], ' ')
		if space < 0 {
			return false
		}
		end += space + 1
		if end < 2 {
			continue
		}
		last := description[end-2] | 0x20
		for i := range negativeClauses {
			if c := &negativeClauses[i]; c.opening[len(c.opening)-2] == last && c.matches(description[:end], description[end:]) {
				return true
			}
		}
	}
}

func (c *clause) matches(before, after string) bool {
	start := len(before) - len(c.opening)
	return start >= 0 && jstext.HasPrefixFold(before[start:], c.opening) &&
		slices.ContainsFunc(c.endings, func(ending string) bool {
			return jstext.HasPrefixFold(after, ending) && (!c.wholeWord || !jstext.StartsWithWord(after[len(ending):]))
		})
}

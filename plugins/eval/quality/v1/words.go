package quality

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/plugins/eval/internal/jstext"
)

// The two letters outside ASCII that JavaScript lower-cases into it.
const (
	kelvinSign     = '\u212A'
	dottedCapitalI = '\u0130'
)

var (
	verbs = []string{
		"add", "analyze", "audit", "build", "check", "configure", "convert", "create", "debug", "deploy",
		"detect", "edit", "evaluate", "explain", "export", "extract", "fetch", "find", "fix", "format",
		"generate", "identify", "improve", "index", "inspect", "install", "list", "manage", "migrate",
		"optimize", "parse", "plan", "prepare", "publish", "refactor", "remove", "rename", "report",
		"research", "review", "run", "scaffold", "scan", "score", "search", "set", "setup", "show",
		"summarize", "sync", "test", "transform", "translate", "update", "validate", "verify", "write",
	}
	imperatives = []string{
		"always", "ask", "avoid", "call", "check", "confirm", "do", "emit",
		"never", "read", "return", "run", "use", "validate", "write",
	}
	triggers = []string{"after", "before", "during", "for", "trigger", "when"}
)

// startsWithAnyWord ignores case. The words are in lower case.
func startsWithAnyWord(s string, words []string) bool {
	if s == "" {
		return false
	}
	first := s[0] | ('a' - 'A')
	for _, word := range words {
		if word[0] == first && jstext.HasPrefixFold(s, word) && !jstext.StartsWithWord(s[len(word):]) {
			return true
		}
	}
	return false
}

// atAnyWord reports whether match accepts s from the start of some word on.
func atAnyWord(s string, match func(rest string) bool) bool {
	inWord := false
	for i := range len(s) {
		isWord := jstext.IsWord(s[i])
		if isWord && !inWord && match(s[i:]) {
			return true
		}
		inWord = isWord
	}
	return false
}

func startsWithVerb(description string) bool {
	word := make([]byte, 0, 32)
	for _, r := range jstext.TrimStart(description) {
		if jstext.IsSpace(r) {
			break
		}
		switch {
		case r == kelvinSign:
			word = append(word, 'k')
		case r == dottedCapitalI:
			word = append(word, 'i')
		case 'A' <= r && r <= 'Z':
			word = append(word, byte(r)+'a'-'A')
		case r == '-' || r <= 'z' && jstext.IsWord(byte(r)):
			word = append(word, byte(r))
		}
	}
	// No verb in the list ends in an s.
	return slices.Contains(verbs, strings.TrimSuffix(string(word), "s"))
}

func namesTrigger(description string) bool {
	return atAnyWord(description, func(rest string) bool { return startsWithAnyWord(rest, triggers) })
}

// isUntidy looks for doubled white space and for notes to self.
func isUntidy(description string) bool {
	afterSpace := false
	for _, r := range description {
		space := jstext.IsSpace(r)
		if space && afterSpace {
			return true
		}
		afterSpace = space
	}
	return strings.Contains(description, "??") || hasExactWord(description, "TODO") || hasExactWord(description, "FIXME")
}

func hasExactWord(s, word string) bool {
	return strings.Contains(s, word) && atAnyWord(s, func(rest string) bool {
		after, ok := strings.CutPrefix(rest, word)
		return ok && !jstext.StartsWithWord(after)
	})
}

func isShortKebabCase(name string) bool {
	return name != "" && len(name) <= 40 && isLower(name[0]) &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}

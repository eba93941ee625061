package quality

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tenon/tenon/plugins/eval/internal/jstext"
)

// A cue is a list of keywords that the rubric looks for in a body.
type cue int

const (
	// These are scored by how many different keywords occur.
	disclosureCue cue = iota
	efficiencyCue
	safetyCue
	testingCue

	// These are scored by whether any does.
	exampleCue
	budgetCue
	destructiveCue
	safeguardCue
	prerequisiteCue
	expectationCue
	edgeCaseCue

	cueCount
)

// cues holds what a body has of each cue.
type cues [cueCount]struct {
	hits  int // different keywords
	first int // offset of the first; 0 without hits
}

func (c *cues) has(which cue) bool { return c[which].hits > 0 }

// A keyword is matched in any ASCII case, where its neighbours fit.
type keyword struct {
	cue  cue
	text string
	fits func(before, after string) bool
}

const maxKeywords = 96

func keywords() []keyword {
	all := make([]keyword, 0, maxKeywords)
	add := func(c cue, fits func(before, after string) bool, texts ...string) {
		for _, text := range texts {
			all = append(all, keyword{c, text, fits})
		}
	}
	add(disclosureCue, anywhere, "instructions", "overview", "phases", "progressive", "quick start", "steps",
		"when to use", "workflow")
	add(efficiencyCue, anywhere, "helper", "helpers", "link", "reference", "references", "script", "scripts",
		"see", "template", "templates")
	add(safetyCue, anywhere, "backup", "caution", "check", "confirm", "confirmation", "dry run", "dry-run",
		"error", "errors", "fail", "failure", "prerequisite", "prerequisites", "requirements", "requires",
		"rollback", "safety", "validate", "validation", "warning")
	add(testingCue, anywhere, "acceptance criteria", "assert", "edge case", "edge cases", "example input",
		"example output", "expected output", "expected result", "given", "test", "testing", "tests", "then",
		"verification", "verify")

	add(exampleCue, wholeWord, "example")
	add(budgetCue, wholeWord, "budget", "context window", "token")
	add(destructiveCue, wholeWord, "delete", "destructive", "drop", "force", "overwrite", "remove")
	add(destructiveCue, commandWithOperand, "rm")
	add(safeguardCue, wholeWord, "are you sure", "backup", "confirm", "dry-run", "dryrun")
	add(prerequisiteCue, wordStart, "depend", "prerequisit", "require")
	add(expectationCue, beforeOutcome, "expected")
	add(edgeCaseCue, wordStart, "edge case")
	add(edgeCaseCue, anywhere, "gotcha", "limitation", "pitfall")
	return all
}

func anywhere(_, _ string) bool { return true }

func wordStart(before, _ string) bool { return !jstext.EndsWithWord(before) }

func wholeWord(before, after string) bool {
	return !jstext.EndsWithWord(before) && !jstext.StartsWithWord(after)
}

// commandWithOperand accepts "rm x" but, like asm, not "rm -rf x".
func commandWithOperand(before, after string) bool {
	r, size := utf8.DecodeRuneInString(after)
	return !jstext.EndsWithWord(before) && jstext.IsSpace(r) && jstext.StartsWithWord(after[size:])
}

func beforeOutcome(_, after string) bool {
	next := jstext.TrimStart(after)
	return len(next) < len(after) &&
		(jstext.HasPrefixFold(next, "output") || jstext.HasPrefixFold(next, "result") || jstext.HasPrefixFold(next, "response"))
}

// Built on first use, since most processes of this binary serve other plugins.
var cueMatcher = sync.OnceValue(func() *matcher { return newMatcher(keywords()) })

func findCues(body string) cues {
	found := scanCues(body)
	// asm lower-cases the body for the counted cues only, which makes a k of
	// the Kelvin sign. A dotted I cannot matter: its dot stays behind the i,
	// and no keyword ends in i.
	if strings.ContainsRune(body, kelvinSign) {
		lowered := scanCues(strings.ReplaceAll(body, string(kelvinSign), "k"))
		for c := range exampleCue {
			found[c].hits = lowered[c].hits
		}
	}
	return found
}

func scanCues(body string) (found cues) {
	m := cueMatcher()
	var seen [maxKeywords]bool
	m.scan(body, func(index uint8, end int) {
		k := &m.keywords[index]
		start := end - len(k.text)
		if !k.fits(body[:start], body[end:]) {
			return
		}
		c := &found[k.cue]
		if c.hits == 0 || start < c.first {
			c.first = start
		}
		if !seen[index] {
			seen[index] = true
			c.hits++
		}
	})
	return found
}

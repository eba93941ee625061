package quality

import (
	"slices"
	"strings"
	"unicode"
)

const (
	minCoreTokens = 50
	// Shorter items are labels or keywords, not instructions.
	minStepTokens    = 4
	minExampleTokens = 3
)

// checkInstructions looks for what the core lacks.
func (c *checker) checkInstructions(blocks []block, core core) {
	start := c.inBody(len(c.body) - len(strings.TrimLeft(c.body, " \t\n")))
	if !slices.ContainsFunc(blocks, hasContent) {
		c.addf(bodyEmpty, start, "the body has no instructions; write the steps that the agent should follow")
		return
	}
	if len(core.blocks) == 0 {
		c.addf(bodyOffTopic, start, "no sentence of the body adds to what the name and description promise; write the steps for that task")
		return
	}
	var (
		tokens, sections, numberedSections int
		ordered, listed, example, literal  bool
		items                              = map[int]int{}
	)
	for i, b := range core.blocks {
		if b.Kind == markup {
			continue
		}
		size := tokensIn(b.Text[:min(len(b.Text), 1024)])
		if b.Kind == heading {
			if i > 0 && i+1 < len(core.blocks) {
				sections++
				if isNumbered(b.Text) {
					numberedSections++
				}
			}
			continue
		}
		tokens += size
		if b.Kind == paragraph && b.List == 0 && strings.HasPrefix(b.Text, "**") && isNumbered(b.Text) {
			numberedSections++
		}
		if b.List != 0 && size >= minStepTokens {
			if items[b.List]++; items[b.List] >= 2 {
				listed, ordered = true, ordered || b.Ordered
			}
		}
		example = example || size >= minExampleTokens && (b.Kind != paragraph || b.Quoted)
		literal = literal || strings.Contains(b.Text, "`")
		if ordered && example && tokens >= minCoreTokens {
			return
		}
	}
	if tokens < minCoreTokens {
		c.addf(bodyThin, start, "the body has about %d tokens on its subject; add what an agent would not know without it", tokens)
	}
	switch {
	case ordered || numberedSections >= 2:
	case listed || sections >= 2:
		c.addf(stepsUnordered, start, "no numbered steps say in what order to work on the subject; add a short numbered list")
	default:
		c.addf(stepsMissing, start, "the body has no steps, list or sections on its subject; break the task into numbered steps")
	}
	switch {
	case example:
	case literal:
		c.addf(exampleInline, start, "the body names commands or files, but shows no worked example of its subject; add an input and its output, as a code block, quote or table")
	default:
		c.addf(exampleMissing, start, "the body shows no example of its subject; add a command, or an input and its output, as a code block, quote or table")
	}
}

func hasContent(b block) bool {
	return b.Kind != heading && b.Kind != markup && strings.ContainsFunc(b.Text, unicode.IsLetter)
}

// isNumbered recognises "2. Build", "Step 2", "Шаг 2" and "第二步" alike.
func isNumbered(title string) bool {
	w := word{}
	for n := 0; n < 2 && w.next(title); n++ {
		if w.text[0] <= '9' || strings.HasPrefix(w.text, "第") || strings.HasPrefix(w.text, "步骤") || strings.HasPrefix(w.text, "阶段") {
			return true
		}
	}
	return false
}

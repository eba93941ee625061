package quality

import "strings"

const (
	// paddingRun is the number of words without grammar that make a paragraph
	// a pile of keywords.
	paddingRun = 30
	// A line of repeatTokens or more is padding when it comes repeatTimes.
	repeatTokens, repeatTimes = 10, 4
)

// checkPadding reports whether b, which p has read, is padding.
func (c *checker) checkPadding(b block, p *passage, grammarKnown bool) bool {
	switch {
	case b.Kind == table:
		return false
	case p.isFiller():
		c.addf(bodyPadded, c.inBody(b.Offset), "this is filler, which costs tokens and instructs nobody; delete it")
	// Lists of commands and labelled values have no grammar either, but they do have syntax.
	case grammarKnown && p.bareRun >= paddingRun && longestPlainRun(b.Text) >= paddingRun:
		c.addf(bodyPadded, c.inBody(b.Offset), "this is a run of %d words that form no sentence; delete it, or say what to do with them", p.bareRun)
	default:
		return false
	}
	return true
}

// longestPlainRun returns the most words in a row with no syntax among them.
func longestPlainRun(s string) int {
	longest := 0
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return r < 0x80 && strings.ContainsRune("`:=()[]<>/*\"|", r) }) {
		n := 0
		for w := (word{}); w.next(part); {
			n++
		}
		longest = max(longest, n)
	}
	return longest
}

// checkRepeats reports whether every line of b has been seen before.
func (c *checker) checkRepeats(b block) bool {
	stale, offset := true, b.Offset
	for line := range strings.Lines(b.Text) {
		content := strings.TrimSpace(line)
		times := c.seen[content] + 1
		c.seen[content] = times
		stale = stale && times > 1
		if times == repeatTimes && tokensIn(content) >= repeatTokens {
			c.addf(bodyRepeated, c.inBody(offset), "the line %s comes %d times or more; say it once", quote(content), repeatTimes)
		}
		offset += len(line)
	}
	return stale
}

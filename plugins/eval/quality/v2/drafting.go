package quality

import "strings"

// checkDrafting finds the marks of an unfinished body.
func (c *checker) checkDrafting(blocks []block) {
	for i, b := range blocks {
		switch b.Kind {
		case paragraph:
			c.checkPlaceholders(b)
		case heading:
			c.checkPlaceholders(b)
			// The last heading is spared, or any text after it would win points.
			if i > 0 && i+1 < len(blocks) && blocks[i+1].Kind == heading && blocks[i+1].Level <= b.Level {
				c.addf(sectionEmpty, c.inBody(b.Offset), "the section %s is empty; fill it or delete it", quote(b.Text))
			}
		case code:
			if b.Unclosed {
				c.addf(fenceUnclosed, c.inBody(b.Fence.Offset), "this code fence is never closed, so what follows reads as code; close it")
			} else if marker := b.Fence.Marker; marker != "" && (strings.HasPrefix(b.Text, marker) || strings.Contains(b.Text, "\n"+marker)) {
				c.addf(fenceUnclosed, c.inBody(b.Fence.Offset), "another fence opens inside this one, and will close it; close this one first, or give it more backticks")
			}
		}
	}
}

func (c *checker) checkPlaceholders(b block) {
	offset := b.Offset
	for line := range strings.Lines(b.Text) {
		if isNoteToSelf(line) {
			c.addf(bodyPlaceholder, c.inBody(offset), "%s is a note to the author; write what is missing, or delete it", quote(strings.TrimSpace(line)))
		}
		offset += len(line)
	}
}

func isNoteToSelf(line string) bool {
	line = strings.TrimLeft(line, " >*_[(")
	for _, mark := range [...]string{"TODO", "TBD", "FIXME", "待补充"} {
		if rest, ok := strings.CutPrefix(line, mark); ok {
			rest = strings.TrimLeft(rest, "*_])")
			return strings.TrimRight(rest, ". \n") == "" || startsWithAny(rest, []string{":", "：", " - ", " write", " add", " fill"})
		}
	}
	return strings.HasPrefix(line, "Insert instructions") || strings.HasPrefix(line, "Add your instructions here")
}

package quality

import (
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/tenon/tenon/plugins/eval/internal/markdown"
)

// checkDrafting finds the marks of an unfinished body.
func (c *checker) checkDrafting(doc *markdown.Document, blocks []block) {
	unclosed := len(c.body)
	for _, fence := range doc.UnclosedFences {
		unclosed = fence.Offset
		c.addf(fenceUnclosed, c.inBody(fence.Offset), "this code fence is never closed, so what follows reads as code; close it")
	}
	for i, b := range blocks {
		switch b.kind {
		case paragraph:
			c.checkPlaceholders(b)
		case heading:
			c.checkPlaceholders(b)
			// The last heading is spared, or any text after it would win points.
			if i > 0 && i+1 < len(blocks) && endsSection(blocks[i+1], b) {
				c.addf(sectionEmpty, c.inBody(b.offset), "the section %s is empty; fill it or delete it", quote(b.text))
			}
		case code:
			if start := b.node.Pos(); start >= 0 && start != unclosed && reopens(c.body[start:], b.text) {
				c.addf(fenceUnclosed, c.inBody(start), "another fence opens inside this one, and will close it; close this one first, or give it more backticks")
			}
		}
	}
}

func endsSection(next, current block) bool {
	following, ok := next.node.(*ast.Heading)
	title, _ := current.node.(*ast.Heading)
	return ok && following.Level <= title.Level
}

// reopens reports whether the contents of the fence that starts source hold an
// opening line with the same marker.
func reopens(source, contents string) bool {
	marker := source[:len(source)-len(strings.TrimLeft(source, "`"))]
	return len(marker) >= 3 && (strings.HasPrefix(contents, marker) || strings.Contains(contents, "\n"+marker))
}

func (c *checker) checkPlaceholders(b block) {
	offset := b.offset
	for line := range strings.Lines(b.text) {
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

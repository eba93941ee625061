package main

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

// A document is a SKILL.md with its frontmatter parsed.
type document struct {
	*skill.File
	frontmatter skill.Value
}

func (d document) atOffset(offset int, format string, args ...any) eval.Finding {
	line, column := d.Position(offset)
	return eval.Finding{Line: line, Column: column, Message: fmt.Sprintf(format, args...)}
}

// headings returns the titles of the body's "#" headings. In a code fence, such
// a line is a comment.
func (d document) headings() (titles []string) {
	body, _ := d.Body()
	fence := ""
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		marks, title, _ := strings.Cut(line, " ")
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "" {
				fence = ""
			}
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			fence = strings.TrimSuffix(line, strings.TrimLeft(line, line[:1]))
		case marks != "" && strings.Trim(marks, "#") == "":
			titles = append(titles, strings.TrimSpace(title))
		}
	}
	return titles
}

package quality

import (
	"slices"
	"strings"
)

const (
	// The specification's advice.
	maxBodyTokens = 5000
	maxBodyLines  = 500

	excessTokensPerPoint = 500
	splitTokens          = 3000
	maxCodeLines         = 80
)

func (c *checker) checkSize(blocks []block, files *folder) {
	content := strings.TrimLeft(c.body, "\n")
	start := len(c.body) - len(content)
	content = strings.TrimRight(content, " \t\n")

	tokens := tokensOver(splitTokens, content)
	if tokens > maxBodyTokens {
		r := bodyTooLarge
		r.cost += (tokens - maxBodyTokens) / excessTokensPerPoint
		c.addf(r, c.inBody(start+offsetAfter(content, maxBodyTokens)),
			"the body has about %d tokens and passes the advised %d here; move detail into reference files and link to them", (tokens+99)/100*100, maxBodyTokens)
	}
	if lines := strings.Count(content, "\n") + 1; lines > maxBodyLines {
		first, _ := c.file.Position(c.bodyStart + start)
		c.addf(bodyTooManyLines, place{line: first + maxBodyLines, column: 1},
			"the body has %d lines and passes the advised %d here; move detail into reference files and link to them", lines, maxBodyLines)
	}
	if tokens > splitTokens && !files.partial && !slices.ContainsFunc(files.names, isReference) {
		c.addf(bodyNotSplit, c.inBody(start+offsetAfter(content, splitTokens)),
			"the body passes %d tokens here and has no reference files, so all of it is loaded every time; move out what only some tasks need", splitTokens)
	}
	for _, b := range blocks {
		if b.Kind == code && strings.Count(b.Text, "\n") > maxCodeLines {
			c.addf(codeTooLong, c.inBody(b.Offset), "this code block has %d lines; move it to a script or a template, and name that here", strings.Count(b.Text, "\n"))
		}
	}
}

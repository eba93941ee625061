package markdown

import "strings"

// MayLinkToFile reports false only if Parse would find no link but to a web
// page or an anchor. It is many times faster than Parse.
func MayLinkToFile(body string) bool {
	for {
		i := strings.IndexByte(body, ']')
		if i < 0 || i+1 == len(body) {
			return false
		}
		if body = body[i+1:]; body[0] != '(' && body[0] != ':' {
			continue
		}
		destination := strings.TrimLeft(body[1:], " ")
		if !strings.HasPrefix(destination, "https://") && !strings.HasPrefix(destination, "http://") &&
			!strings.HasPrefix(destination, "#") {
			return true
		}
	}
}

// MayLeaveFenceOpen reports false only if Parse would find every fence closed.
// It pairs up the fences at the left margin, and leaves any other to Parse.
func MayLeaveFenceOpen(body string) bool {
	var fences fenceGlance
	for line := range strings.Lines(body) {
		if !fences.read(line) {
			return true
		}
	}
	return fences.open != ""
}

// A fenceGlance follows the fences at the left margin.
type fenceGlance struct {
	open string // the marker of the current one
}

// read takes the next line, and reports whether it is sure to read it as Parse does.
func (g *fenceGlance) read(line string) (sure bool) {
	content := line
	for content != "" && (content[0] == ' ' || content[0] == '\t') {
		content = content[1:]
	}
	marker, indented := fenceMarker(content), len(content) < len(line)
	switch rest := content[len(marker):]; {
	case g.open != "":
		if !strings.HasPrefix(marker, g.open) || strings.TrimSpace(rest) != "" {
			return true
		}
		if !indented {
			g.open = ""
		}
		return !indented && rest == "\n"
	case marker != "":
		if indented || strings.Contains(rest, "`") {
			return false
		}
		g.open = marker
		return true
	}
	return !startsVerbatimHTML(content) && !strings.Contains(content, "```") && !strings.Contains(content, "~~~")
}

// fenceMarker returns the three or more backticks or tildes that line starts
// with, or "".
func fenceMarker(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	return line[:len(line)-len(strings.TrimLeft(line, line[:1]))]
}

func startsVerbatimHTML(line string) bool {
	return strings.HasPrefix(line, "<") && (strings.HasPrefix(line, "<!--") ||
		startsWithTag(line, "<pre") || startsWithTag(line, "<script") || startsWithTag(line, "<style"))
}

func startsWithTag(s, tag string) bool {
	return len(s) > len(tag) && strings.EqualFold(s[:len(tag)], tag) && strings.IndexByte("> \t\n", s[len(tag)]) >= 0
}

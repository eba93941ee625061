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
	open := ""
	for line := range strings.Lines(body) {
		content := strings.TrimLeft(line, " \t")
		marker, indented := fenceMarker(content), len(content) < len(line)
		switch {
		case open != "":
			if strings.HasPrefix(marker, open) && strings.TrimSpace(content[len(marker):]) == "" {
				if indented || content[len(marker):] != "\n" {
					return true
				}
				open = ""
			}
		case marker != "":
			if indented || strings.Contains(content[len(marker):], "`") {
				return true
			}
			open = marker
		case startsVerbatimHTML(content), strings.Contains(content, "```"), strings.Contains(content, "~~~"):
			return true
		}
	}
	return open != ""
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

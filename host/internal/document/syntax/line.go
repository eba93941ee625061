package syntax

import (
	"slices"
	"strings"
	"unicode"
)

const blank = " \t\r"

var tagNames = []string{Answer, Inline, Task, Include, Repeat, Set, Forget, Done, "tag", "comment"}

func isIdent(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func isBare(r rune) bool { return isIdent(r) || r == '/' || r == '.' || r == '-' }

func span(s string, in func(rune) bool) string {
	return s[:len(s)-len(strings.TrimLeftFunc(s, in))]
}

// tagName returns the name of the tag that a line starts with, or "". The name
// is a whole word, so @settings and @task-force are text.
func tagName(line string) string {
	if rest, ok := strings.CutPrefix(strings.TrimLeft(line, blank), "@"); ok && slices.Contains(tagNames, span(rest, isBare)) {
		return span(rest, isBare)
	}
	return ""
}

// An anchorHead is the part of an anchor's line that tells it from an ordinary remark.
type anchorHead struct {
	name, uuid string
	begins     bool
	length     int
}

func headOf(line string) (h anchorHead, ok bool) {
	rest, ok := strings.CutPrefix(strings.TrimLeft(line, blank), "<!--")
	if !ok {
		return h, false
	}
	const uuidLength = 36
	h.name, rest, _ = strings.Cut(strings.TrimLeft(rest, blank), "-")
	if len(rest) < uuidLength || !slices.Contains(tagNames, h.name) || !isUUID(rest[:uuidLength]) {
		return h, false
	}
	h.uuid, rest = strings.ToLower(rest[:uuidLength]), rest[uuidLength:]
	if rest, h.begins = strings.CutPrefix(rest, ":begin"); !h.begins {
		rest, ok = strings.CutPrefix(rest, ":end")
	}
	h.length = len(line) - len(rest)
	return h, ok
}

func isUUID(s string) bool {
	for i := range len(s) {
		c := s[i]
		hex := '0' <= c && c <= '9' || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F'
		if dash := i == 8 || i == 13 || i == 18 || i == 23; dash && c != '-' || !dash && !hex {
			return false
		}
	}
	return true
}

// escapable returns where a backslash goes in a line that would be a directive
// without the backslashes that it may already have, or -1.
func escapable(line string) int {
	at := len(line) - len(strings.TrimLeft(line, blank))
	rest := strings.TrimLeft(line[at:], `\`)
	if rest == "" || strings.ContainsRune(blank, rune(rest[0])) {
		return -1
	}
	if _, isAnchor := headOf(rest); isAnchor || tagName(rest) != "" || at == 0 && strings.HasPrefix(rest, "%%") {
		return at
	}
	return -1
}

// Escape puts a backslash before each line that would be a directive or a comment.
func Escape(s string) string {
	var b strings.Builder
	for line := range strings.Lines(s) {
		if at := escapable(line); at >= 0 {
			b.WriteString(line[:at] + `\`)
			line = line[at:]
		}
		b.WriteString(line)
	}
	return b.String()
}

// Unescape undoes Escape.
func Unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for line := range strings.Lines(s) {
		if at := escapable(line); at >= 0 && line[at] == '\\' {
			b.WriteString(line[:at])
			line = line[at+1:]
		}
		b.WriteString(line)
	}
	return b.String()
}

// EscapeBraces keeps text from being a template.
func EscapeBraces(s string) string { return strings.ReplaceAll(s, "{{", `\{{`) }

// UnescapeBraces undoes EscapeBraces.
func UnescapeBraces(s string) string { return strings.ReplaceAll(s, `\{{`, "{{") }

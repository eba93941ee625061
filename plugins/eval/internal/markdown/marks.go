package markdown

import "strings"

// These read the marks at the start of a line that has lost its indent.

func isRule(s string) bool {
	return (s[0] == '-' || s[0] == '*' || s[0] == '_') && len(s) >= 3 && (s[2] == s[0] || s[2] == ' ') &&
		strings.Trim(s, s[:1]+" ") == "" && strings.Count(s, s[:1]) >= 3
}

func isUnderline(s string) bool {
	return (s[0] == '-' || s[0] == '=') && strings.TrimSpace(strings.TrimLeft(s, s[:1])) == ""
}

func headingLevel(s string) int {
	n := len(s) - len(strings.TrimLeft(s, "#"))
	if n > 6 || n < len(s) && s[n] != ' ' && s[n] != '\t' {
		return 0
	}
	return n
}

func openingFence(s string) string {
	marker := fenceMarker(s)
	if marker != "" && marker[0] == '`' && strings.Contains(s[len(marker):], "`") {
		return "" // a code span
	}
	return marker
}

// itemMarker returns the width of a list item's marker and its space, or 0.
func itemMarker(s string) (width int, ordered bool) {
	n := 0
	for n < len(s) && n < 9 && '0' <= s[n] && s[n] <= '9' {
		n++
	}
	if n+1 >= len(s) || s[n+1] != ' ' && s[n+1] != '\t' {
		return 0, false
	}
	if n > 0 && (s[n] == '.' || s[n] == ')') || n == 0 && (s[0] == '-' || s[0] == '*' || s[0] == '+') {
		return n + 2, n > 0
	}
	return 0, false
}

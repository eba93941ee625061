package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// asYAML spells out the two escapes of JSON that the YAML library lacks: "\/"
// and surrogate pairs. Any other text is left as it is.
func asYAML(text string) string {
	if !strings.Contains(text, `\`) || !json.Valid([]byte(text)) {
		return text
	}
	return regexp.MustCompile(`(?:\\u[dD][89a-fA-F]..)+|\\.`).ReplaceAllStringFunc(text, func(escape string) string {
		var plain string
		if (escape == `\/` || len(escape) > 2) && json.Unmarshal([]byte(`"`+escape+`"`), &plain) == nil {
			return plain
		}
		return escape
	})
}

// likelyCause names a slip for which the library's own message is of no help, or returns "".
func likelyCause(text string) string {
	for i, line := range strings.Split(text, "\n") {
		slip := ""
		switch {
		case strings.HasPrefix(line, "```"):
			slip = "is a Markdown fence: remove it"
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			slip = "is indented with a tab: use spaces"
		case strings.Contains(line, ":\u00a0") || strings.HasPrefix(strings.TrimLeft(line, " -"), "\u00a0"):
			slip = "has a no-break space: use a plain one"
		default:
			continue
		}
		return fmt.Sprintf("; line %d %s", i+1, slip)
	}
	return ""
}

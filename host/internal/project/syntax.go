package project

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/text"
	"github.com/tenon/tenon/internal/versions"
	"github.com/tenon/tenon/internal/yamldoc"
)

// explainSyntax rewords a syntax error whose line shows a common slip.
func explainSyntax(data []byte, err error) error {
	fault, ok := errors.AsType[*yamldoc.Error](err)
	source, _, _ := text.Decode(data)
	lines := strings.Split(source, "\n")
	// Only the parser's own errors come without a column.
	if !ok || fault.Column > 0 || fault.Line < 1 || fault.Line > len(lines) {
		return err
	}
	// With no space after its colon, a key runs on into the next line.
	for number := fault.Line; number >= max(fault.Line-1, 1); number-- {
		line, _, _ := strings.Cut(lines[number-1], " #")
		if at, message := slip(line); message != "" {
			return &yamldoc.Error{File: fault.File, Line: number, Column: 1 + utf8.RuneCountInString(line[:at]), Message: message}
		}
	}
	return err
}

// slip returns the offset and description of a mistake in a line, if it finds one.
func slip(line string) (at int, message string) {
	switch content := strings.TrimLeft(line, " "); {
	case strings.HasPrefix(content, "#"):
		return 0, ""
	case strings.HasPrefix(content, "\t"):
		return len(line) - len(content), "the line is indented with a tab; use spaces"
	case strings.HasPrefix(content, "```"):
		return len(line) - len(content), "this is a Markdown fence; remove it and the one that closes it"
	case strings.Contains(line, ":\u00a0"):
		return strings.Index(line, ":\u00a0") + 1, "this is a no-break space; type an ordinary one"
	}
	for rest := line; ; {
		var found bool
		if _, rest, found = strings.Cut(rest, ": "); !found {
			return 0, ""
		}
		rest = strings.TrimLeft(rest, " \t")
		value := strings.TrimSpace(rest[:strings.IndexAny(rest+",", ",}]")])
		if _, err := versions.ParseRange(value); err == nil && strings.ContainsAny(value[:1], ">*") {
			return len(line) - len(rest), fmt.Sprintf("YAML gives a leading %s a meaning of its own; quote the range: %q", value[:1], value)
		}
	}
}

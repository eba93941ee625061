package project

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/tenon/tenon/internal/text"
	"github.com/tenon/tenon/internal/versions"
	"github.com/tenon/tenon/internal/yamldoc"
)

// versionRange reads a range from the node's text, so 1.10 is never a number.
func (c *checker) versionRange(n *yaml.Node, name string) versions.Range {
	n = yamldoc.Resolve(n)
	if n.Kind != yaml.ScalarNode {
		c.faultf(n, `the range of %s must be text such as "^1.2", not %s`, name, yamldoc.Describe(n))
		return versions.Range{}
	}
	r, err := versions.ParseRange(strings.TrimSpace(n.Value))
	switch {
	case err != nil && n.Style&yaml.FoldedStyle != 0:
		c.faultf(n, `the range of %s is empty, because YAML takes a leading > for the start of a text block; quote it, as in ">1"`, name)
	case yamldoc.IsNull(n) || strings.TrimSpace(n.Value) == "":
		c.faultf(n, `the range of %s is empty; write one such as "^1.2", or "*" for any version`, name)
	case err != nil:
		c.faultf(n, "%s: %v", name, err)
	}
	return r
}

// explainSyntax rewords a syntax error whose cause is a range that starts with
// one of YAML's own signs.
func explainSyntax(data []byte, err error) error {
	fault, ok := errors.AsType[*yamldoc.Error](err)
	source, _, _ := text.Decode(data)
	lines := strings.Split(source, "\n")
	if !ok || fault.Line < 1 || fault.Line > len(lines) {
		return err
	}
	line, _, _ := strings.Cut(lines[fault.Line-1], " #")
	for rest := line; ; {
		if _, rest, ok = strings.Cut(rest, ": "); !ok {
			return err
		}
		rest = strings.TrimLeft(rest, " \t")
		value := strings.TrimSpace(rest[:strings.IndexAny(rest+",", ",}]")])
		if _, bad := versions.ParseRange(value); bad == nil && strings.ContainsAny(value[:1], ">*") {
			return &yamldoc.Error{
				File: fault.File, Line: fault.Line, Column: 1 + utf8.RuneCountInString(line[:len(line)-len(rest)]),
				Message: fmt.Sprintf(`YAML gives a leading %s a meaning of its own; quote the range: "%s"`, value[:1], value),
			}
		}
	}
}

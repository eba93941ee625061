package bestpractice

import (
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/tenon/tenon/internal/yamldoc"
	"github.com/tenon/tenon/plugins/eval/internal/jstext"
)

// These keep the search for a repeated key short, and keys within YAML's limit.
const (
	maxSimpleLines = 40
	maxSimpleKey   = 100
)

// parseSimple reads the commonest frontmatter, nested "key: value" lines, for a
// fraction of what yaml.v3 costs. Given masked source, it returns the tree that
// yaml.v3 would, less the tags, or nil if anything is out of the ordinary.
func parseSimple(source string) *yaml.Node {
	lines := strings.Count(source, "\n")
	if lines > maxSimpleLines || strings.Contains(source, "\t") {
		return nil
	}
	nodes := make([]yaml.Node, 0, 2*lines)
	add := func(n yaml.Node) *yaml.Node {
		nodes = append(nodes, n)
		return &nodes[len(nodes)-1]
	}

	root := add(yaml.Node{Kind: yaml.MappingNode})
	open := []*yaml.Node{root} // the last has no position until its first key
	number := 0
	for line := range strings.SplitSeq(source, "\n") {
		number++
		line = strings.TrimRight(line, " ")
		content := strings.TrimLeft(line, " ")
		if content == "" {
			continue
		}
		column := len(line) - len(content) + 1
		if last := open[len(open)-1]; last.Line == 0 {
			if last != root && column <= open[len(open)-2].Column {
				return nil
			}
			last.Line, last.Column = number, column
		}
		for len(open) > 1 && column < open[len(open)-1].Column {
			open = open[:len(open)-1]
		}
		mapping := open[len(open)-1]
		key, rest, ok := strings.Cut(content, ":")
		if !ok || column != mapping.Column || !isSimpleKey(key) || yamldoc.Child(mapping, key) != nil {
			return nil
		}

		value := add(yaml.Node{Kind: yaml.MappingNode})
		if rest == "" {
			open = append(open, value)
		} else if scalar := strings.TrimLeft(rest, " "); rest[0] == ' ' && readSimpleScalar(value, scalar) {
			value.Line, value.Column = number, len(line)-len(scalar)+1
		} else {
			return nil
		}
		mapping.Content = append(mapping.Content,
			add(yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: number, Column: column}), value)
	}
	if open[len(open)-1].Line == 0 {
		return nil
	}
	return root
}

func isSimpleKey(key string) bool {
	for _, c := range []byte(key) {
		if !jstext.IsWord(c) && c != '-' {
			return false
		}
	}
	return jstext.StartsWithWord(key) && len(key) <= maxSimpleKey
}

func readSimpleScalar(n *yaml.Node, s string) bool {
	n.Kind = yaml.ScalarNode
	if !startsWithAny(s, `"'`) {
		n.Value = s
		return !startsWithAny(s, "-?:,[]{}#&*!|>%@`") &&
			!strings.Contains(s, ": ") && !strings.Contains(s, " #") && !strings.HasSuffix(s, ":")
	}
	if n.Style = yaml.SingleQuotedStyle; s[0] == '"' {
		n.Style = yaml.DoubleQuotedStyle
	}
	value, after, closed := strings.Cut(s[1:], s[:1])
	n.Value = value
	return closed && after == "" && !strings.Contains(value, `\`)
}

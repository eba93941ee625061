package project

import (
	"fmt"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// quoted is text that is always written in quotes, as ranges are.
type quoted string

func plainText(value any) string { return fmt.Sprint(value) }

// pair writes one entry of a mapping. A nil value is left blank.
func pair(key string, value any, like yaml.Style) string {
	return strings.TrimSpace(scalar(key, like) + ": " + render(value, 0))
}

// render writes a value on one line, fit for both block and flow style.
func render(value any, like yaml.Style) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return scalar(v, like)
	case quoted:
		return scalar(string(v), like|yaml.DoubleQuotedStyle)
	case *yaml.Node:
		return renderNode(v)
	}
	return plainText(value)
}

func renderNode(n *yaml.Node) string {
	var entries []string
	for i := range count(n) {
		entry := renderNode(n.Content[i*stride(n)])
		if n.Kind == yaml.MappingNode {
			entry += ": " + renderNode(n.Content[2*i+1])
		}
		entries = append(entries, entry)
	}
	switch {
	case n.Kind == yaml.MappingNode:
		return "{" + strings.Join(entries, ", ") + "}"
	case n.Kind == yaml.SequenceNode:
		return "[" + strings.Join(entries, ", ") + "]"
	case n.ShortTag() == "!!str":
		return scalar(n.Value, 0)
	}
	return n.Value
}

// scalar writes text in the quotes of like, or in those that it needs.
func scalar(s string, like yaml.Style) string {
	const safe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._/+=-"
	plain := strings.Trim(s, safe) == "" && !strings.HasPrefix(s, "-") &&
		(&yaml.Node{Kind: yaml.ScalarNode, Value: s}).ShortTag() == "!!str"
	switch {
	case like&yaml.SingleQuotedStyle != 0 && !strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }):
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	case like&yaml.DoubleQuotedStyle != 0 || !plain:
		return strconv.Quote(s)
	}
	return s
}

package bestpractice

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// isString reports whether YAML 1.2's core schema reads n as a string. Unlike
// yaml.v3 it does so for dates, 1_000 and 0b1.
func isString(n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode {
		return false
	}
	if n.Style&yaml.TaggedStyle == 0 {
		return n.Style != 0 || coreTag(n.Value) == "!!str"
	}
	// A tag that is unknown, or does not fit its value, leaves a string.
	switch n.Tag {
	case "!!binary", "!!timestamp":
		return false
	case "!!null", "!!bool", "!!int", "!!float":
		return coreTag(n.Value) != n.Tag
	}
	return true
}

// coreTag returns the type of a plain scalar.
func coreTag(s string) string {
	switch s {
	case "", "~", "null", "Null", "NULL":
		return "!!null"
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return "!!bool"
	case ".nan", ".NaN", ".NAN":
		return "!!float"
	}
	switch unsigned := trimSign(s); {
	case isNumber(unsigned, "", decimal), isNumber(s, "0o", "01234567"), isNumber(s, "0x", decimal+"abcdefABCDEF"):
		return "!!int"
	case unsigned == ".inf", unsigned == ".Inf", unsigned == ".INF", isFloat(unsigned):
		return "!!float"
	}
	return "!!str"
}

const decimal = "0123456789"

func isNumber(s, prefix, digits string) bool {
	s, ok := strings.CutPrefix(s, prefix)
	return ok && s != "" && strings.TrimLeft(s, digits) == ""
}

func isFloat(s string) bool {
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		if !isNumber(trimSign(s[i+1:]), "", decimal) {
			return false
		}
		s = s[:i]
	}
	return isNumber(strings.Replace(s, ".", "", 1), "", decimal)
}

func trimSign(s string) string {
	if s != "" && (s[0] == '+' || s[0] == '-') {
		return s[1:]
	}
	return s
}

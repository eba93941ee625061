package spec

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/sdk/eval/skill"
)

// The specification's limits, in characters.
const (
	maxName          = 64
	maxDescription   = 1024
	maxCompatibility = 500
)

// nestingClients read a mapping of their own under metadata.
var nestingClients = []string{"hermes", "openclaw"}

func (c *checker) checkFields(fields skill.Value) {
	for _, field := range fields.Fields {
		c.checkKey(field)
	}
	c.checkName(fields.Get("name"))
	c.checkDescription(fields.Get("description"))
	c.checkCompatibility(fields.Get("compatibility"))
	c.checkMetadata(fields.Get("metadata"))
	c.preferText("license", fields.Get("license"))

	switch tools := fields.Get("allowed-tools"); {
	case tools.Kind != skill.List:
		c.preferText("allowed-tools", tools)
	case c.strict:
		c.addf(fieldType, placeOf(tools), "allowed-tools is a list, which only some clients read; write the tools on one line, with spaces between them")
	}
}

func (c *checker) checkCompatibility(v skill.Value) {
	if v.Kind == skill.Absent || !c.requireText("compatibility", v) {
		return
	}
	if strings.TrimSpace(v.Text) == "" {
		c.addf(fieldValue, placeOf(v), "compatibility is empty; name what the skill needs, or remove the key")
	}
	c.checkLength(compatibilityTooLong, "compatibility", v, v.Text, maxCompatibility)
}

func (c *checker) checkMetadata(v skill.Value) {
	if v.Kind != skill.Absent && v.Kind != skill.Map {
		c.addf(fieldType, placeOf(v), `metadata is %s, not a mapping; put indented "key: value" lines under it, or remove it`, describe(v))
	}
	for _, field := range v.Fields {
		if c.strict || field.Value.Kind != skill.Map || !slices.Contains(nestingClients, field.Key) {
			c.preferText(quote(field.Key)+" in metadata", field.Value)
		}
	}
}

func (c *checker) checkLength(r rule, key string, v skill.Value, s string, limit int) {
	if n := utf8.RuneCountInString(s); n > limit {
		c.addf(r, placeOf(v), "%s has %d characters, and the limit is %d; shorten it", key, n, limit)
	}
}

// requireText fails a list or a mapping, and reports whether v is neither.
func (c *checker) requireText(key string, v skill.Value) bool {
	switch v.Kind {
	case skill.List, skill.Map:
		c.addf(fieldNotText, placeOf(v), "YAML reads %s as %s, but it must be text; write it as one value in double quotes", key, describe(v))
		return false
	case skill.Number, skill.Bool:
		c.preferText(key, v)
	}
	return true
}

// preferText warns of a value that the specification wants as a string, but
// that most clients tolerate as it is.
func (c *checker) preferText(what string, v skill.Value) {
	switch v.Kind {
	case skill.Null:
		c.addf(fieldValue, placeOf(v), "%s is empty; fill it in, or remove the key", what)
	case skill.Number:
		c.addf(fieldType, placeOf(v), "YAML reads %s as a number, not as text; write it in quotes, as %s", what, quote(v.Text))
	case skill.Bool:
		c.addf(fieldType, placeOf(v), "YAML reads %s as a boolean, not as text; write it in quotes, as %s", what, quote(v.Text))
	case skill.List, skill.Map:
		c.addf(fieldType, placeOf(v), "%s is %s, where the specification has text; write it as one value in double quotes", what, describe(v))
	}
}

func describe(v skill.Value) string {
	switch v.Kind {
	case skill.Null:
		return "empty"
	case skill.List:
		return "a list"
	case skill.Map:
		return "a mapping"
	}
	return quote(v.Text)
}

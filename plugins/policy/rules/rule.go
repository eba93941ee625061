package rules

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/sdk/policy"
)

// A rule matches when all the conditions that it has hold.
type rule struct {
	label           int
	keywords        []keyword // any of them
	pattern         *regexp.Regexp
	fields, context []condition
	slots           map[string]string
}

type keyword struct {
	written string
	phrase  phrase
}

// A condition holds if a field has one of the values.
type condition struct {
	name   string
	values []string
}

// A match is what a rule found.
type match struct {
	parts []string
	slots map[string]string
}

func (r rule) match(in policy.Input, words phrase) (m match, ok bool) {
	if len(r.keywords) > 0 {
		at := slices.IndexFunc(r.keywords, func(k keyword) bool { return words.has(k.phrase) })
		if at < 0 {
			return m, false
		}
		m.parts = append(m.parts, r.keywords[at].written)
	}
	if !m.meets("fields", r.fields, in.Fields) || !m.meets("context", r.context, in.Context) {
		return m, false
	}
	m.slots = map[string]string{}
	maps.Copy(m.slots, r.slots)
	if r.pattern == nil {
		return m, true
	}
	groups := r.pattern.FindStringSubmatch(in.Text)
	for i, group := range groups {
		name, found := r.pattern.SubexpNames()[i], strings.TrimSpace(group)
		switch {
		case found == "":
		case i == 0:
			m.parts = append(m.parts, found)
		case name != "":
			m.slots[name] = found
		}
	}
	return m, groups != nil
}

func (m *match) meets(group string, conditions []condition, fields []policy.Field) bool {
	for _, c := range conditions {
		at := slices.IndexFunc(fields, func(f policy.Field) bool { return f.Name == c.name && slices.Contains(c.values, f.Value) })
		if at < 0 {
			return false
		}
		m.parts = append(m.parts, fieldText(group, fields[at]))
	}
	return true
}

func fieldText(group string, f policy.Field) string { return group + "." + f.Name + "=" + f.Value }

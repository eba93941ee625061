package spec

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tenon/tenon/sdk/eval/skill"
)

// quoteValues quotes the values that YAML would refuse or cut.
func (m *mender) quoteValues() {
	file := &skill.File{Text: m.source}
	_, err := file.Frontmatter()
	if fault, ok := errors.AsType[*skill.Error](err); ok && fault.Code != "frontmatter-invalid-yaml" {
		return
	}
	_, bodyStart := file.Body()
	closing := strings.LastIndexByte(m.source[:bodyStart-1], '\n') + 1

	// Going backwards keeps the offsets of the entries still to come.
	source, changes := m.source, []string(nil)
	for _, e := range slices.Backward(findEntries(m.source, closing)) {
		if err == nil && !e.isProse() {
			continue
		}
		value, ok := m.textToQuote(e)
		if !ok {
			continue
		}
		quoted := source[:e.start] + doubleQuote(value) + source[e.start+len(value):]
		if err != nil || m.isNoWorse(quoted) {
			source, changes = quoted, append(changes, "quoted "+cmp.Or(e.key, "a list item"))
		}
	}
	// While another fault hides the structure, the guesses above cannot be checked.
	if _, ok := parseFields(source); ok {
		slices.Reverse(changes)
		m.source, m.changes = source, append(m.changes, changes...)
	}
}

// doubleQuote keeps line breaks, which fold between quotes as they do without.
func doubleQuote(value string) string {
	return `"` + strings.ReplaceAll(strings.ReplaceAll(value, `\`, `\\`), `"`, `\"`) + `"`
}

// textToQuote returns the start of an entry's value that belongs in quotes, if
// it needs them and its meaning is clear.
func (m *mender) textToQuote(e entry) (string, bool) {
	written := m.source[e.start:e.end]
	value, firstHash := cutComment(written, e.isProse())
	if value == "" || strings.Contains(written[len(value):], "\n") || m.isSyntax(e, value) || holdsField(e, value) {
		return "", false
	}
	lead := " "
	if m.startsLine(e) {
		lead = "\n" + m.source[strings.LastIndexByte(m.source[:e.start], '\n')+1:e.start]
	}
	alone, parses := parseFields("---\nkey:" + lead + written + "\n---\n")
	if !parses || !e.isProse() {
		return value, !parses
	}
	kind := alone.Get("key").Kind
	return value, firstHash == asText || value[0] == '!' || value[0] == '&' || kind == skill.List || kind == skill.Map
}

// isSyntax says whether a value's first sign is meant as YAML, rightly or not.
func (m *mender) isSyntax(e entry, value string) bool {
	line, _, _ := strings.Cut(value, "\n")
	word, rest, _ := strings.Cut(line, " ")
	switch value[0] {
	case '"', '\'':
		// `"Deep" research` is text that starts with a quotation.
		_, after, closed := strings.Cut(line[1:], line[:1])
		_, sound := parseFields("---\nkey: " + m.source[e.start:e.end] + "\n---\n")
		return sound || !closed || strings.TrimSpace(after) == "" || strings.HasSuffix(value, line[:1])
	case '|', '>':
		return strings.Trim(word[1:], "+-0123456789\t") == "" && (strings.TrimSpace(rest) == "" || strings.TrimSpace(rest)[0] == '#')
	case '[', '{':
		// "[file] [options]" is text, but "[a, b" is a list with a slip.
		end := strings.IndexAny(value, "]}")
		return !e.isProse() && (end < 0 || end == len(value)-1 || strings.ContainsAny(value[1:end], "[{"))
	case '*':
		return rest == "" && len(word) > 1 && strings.Contains(m.source, "&"+word[1:])
	case '&', '!':
		isUsed := value[0] == '&' && len(word) > 1 && strings.Contains(m.source, "*"+word[1:])
		return isUsed || strings.HasPrefix(word, "!!") || strings.IndexAny(rest, `"'|>`) == 0
	case '-':
		return word == "-" && (line != value || m.startsLine(e))
	}
	return m.startsLine(e) && strings.HasSuffix(word, ":") && word == strings.ToLower(word) // a mapping
}

func (m *mender) startsLine(e entry) bool {
	return strings.HasSuffix(strings.TrimRight(m.source[:e.start], " "), "\n")
}

// holdsField says whether a later line of a value is more likely a field that
// is indented too far.
func holdsField(e entry, value string) bool {
	_, later, _ := strings.Cut(value, "\n")
	for line := range strings.Lines(later) {
		key := entryHead().FindStringSubmatch(strings.TrimSuffix(line, "\n"))[2]
		if key != "" && (!e.isProse() || slices.Contains(slices.Concat(standardKeys, clientKeys, []string{"version", "author", "tags"}), key)) {
			return true
		}
	}
	return false
}

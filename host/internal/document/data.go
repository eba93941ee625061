package document

import (
	"strconv"
	"strings"

	"github.com/tenon/tenon/host/internal/document/syntax"
)

// plain returns a value as a template's data.
func plain(v syntax.Value) any {
	switch n, isNumber := v.Number(); {
	case v.Type == syntax.List:
		list := make([]any, len(v.List))
		for i, item := range v.List {
			list[i] = plain(item)
		}
		return list
	case v.Type == syntax.Map:
		object := map[string]any{}
		for key, member := range v.Object {
			object[key] = plain(member)
		}
		return object
	case v.Type == syntax.Flag || v.Quote == 0 && (v.Text == "true" || v.Text == "false"):
		return v.On()
	case isNumber && strconv.FormatFloat(n, 'f', -1, 64) == v.Text:
		return n
	}
	return asText(v.Text)
}

// asText makes any string fit for a text file with LF line ends.
func asText(s string) string {
	s = strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), mark, "\uFFFD")
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

func withFinalNewline(s string) string {
	if s == "" || strings.HasSuffix(s, "\n") {
		return s
	}
	return s + "\n"
}

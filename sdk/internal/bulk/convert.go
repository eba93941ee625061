package bulk

import (
	"strings"
	"unicode/utf8"
)

// UTF8 makes s fit for a protobuf string. One bad byte would otherwise fail
// the whole batch.
func UTF8(s string) string {
	if utf8.ValidString(s) { // several times faster than the search for a bad byte
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}

// Map converts each value of a list, and gives nil for an empty one.
func Map[From, To any](from []From, convert func(From) To) []To {
	if len(from) == 0 {
		return nil
	}
	to := make([]To, len(from))
	for i, v := range from {
		to[i] = convert(v)
	}
	return to
}

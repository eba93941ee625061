package dataset

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// A member is one key of a JSON object, with its decoded value.
type member struct {
	key   string
	value any
}

// parseObject appends the members of the one JSON object in s to buffer.
func parseObject(s string, buffer []member) ([]member, error) {
	if members, ok := plainObject(s, buffer); ok {
		return members, nil
	}
	object, err := decodeObject(s)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		buffer = append(buffer, member{key, object[key]})
	}
	return buffer, err
}

func decodeObject(s string) (map[string]any, error) {
	decoder := json.NewDecoder(strings.NewReader(s))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, syntaxError(err)
	}
	if skipSpace(s[decoder.InputOffset():]) != "" {
		return nil, errors.New("more follows the JSON value; write one object a line")
	}
	object, ok := value.(map[string]any)
	if !ok {
		return nil, fmt.Errorf("want a JSON object, got %s", kindOf(value))
	}
	return object, nil
}

func syntaxError(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("not valid JSON: it ends too soon")
	}
	return fmt.Errorf("not valid JSON: %w", err)
}

func kindOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	}
	return "a number"
}

// plainObject reads the usual line, a few strings without escapes, several
// times faster than encoding/json. It declines anything else.
func plainObject(s string, members []member) (_ []member, ok bool) {
	for before := "{"; len(members) < 8; before = "," {
		var key, value string
		if key, s, ok = plainString(s, before); !ok || slices.ContainsFunc(members, func(m member) bool { return m.key == key }) {
			break
		}
		if value, s, ok = plainString(s, ":"); !ok {
			break
		}
		members = append(members, member{key, value})
		if rest, closed := strings.CutPrefix(skipSpace(s), "}"); closed {
			return members, skipSpace(rest) == ""
		}
	}
	return nil, false
}

// plainString reads a punctuation mark and the string after it.
func plainString(s, mark string) (value, rest string, ok bool) {
	if s, ok = strings.CutPrefix(skipSpace(s), mark); !ok {
		return "", "", false
	}
	if s, ok = strings.CutPrefix(skipSpace(s), `"`); !ok {
		return "", "", false
	}
	for i := 0; i < len(s) && s[i] >= ' ' && s[i] != '\\'; i++ {
		if s[i] == '"' {
			return s[:i], s[i+1:], utf8.ValidString(s[:i])
		}
	}
	return "", "", false
}

func skipSpace(s string) string {
	for s != "" && (s[0] == ' ' || s[0] == '\t' || s[0] == '\r' || s[0] == '\n') {
		s = s[1:]
	}
	return s
}

package dataset

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/sdk/policy"
)

// parseRequest reads one JSON object with any of text, fields and context.
// Other keys are ignored, so a data row is also a request. The result does not
// refer to line.
func parseRequest(line []byte) (policy.Input, error) {
	var buffer [4]member
	members, err := parseObject(strings.TrimPrefix(string(line), "\uFEFF"), buffer[:0])
	if err != nil {
		return policy.Input{}, err
	}
	return inputOf(members)
}

func inputOf(members []member) (policy.Input, error) {
	words, hasText, textErr := lookup[string](members, "text", "a string")
	fields, hasFields, fieldsErr := lookup[map[string]any](members, "fields", "an object")
	context, hasContext, contextErr := lookup[map[string]any](members, "context", "an object")
	for _, err := range [...]error{textErr, fieldsErr, contextErr} {
		if err != nil {
			return policy.Input{}, err
		}
	}
	if !hasText && !hasFields && !hasContext {
		return policy.Input{}, errors.New(`the object has no "text", "fields" or "context"; write it as {"text": "..."}`)
	}
	return Encode(words, fields, context)
}

// lookup returns the value of a key, whatever its case. A null is not found.
func lookup[T any](members []member, key, want string) (value T, found bool, err error) {
	for _, m := range members {
		if m.value == nil || !strings.EqualFold(m.key, key) {
			continue
		}
		if found {
			return value, false, fmt.Errorf("%q is given twice; keep one", key)
		}
		if value, found = m.value.(T); !found {
			return value, false, fmt.Errorf("%q must be %s, not %s", key, want, kindOf(m.value))
		}
	}
	return value, found, nil
}

package skill

import (
	"encoding/json"
	"strings"
)

// yaml.v3 keeps to YAML 1.1 in two ways that refuse legal frontmatter: it ends
// lines at three Unicode separators, and it lacks JSON's escapes for a slash
// and for a surrogate pair. Each offending character is therefore parsed as
// one of the code points that Unicode reserves for a program's own use, which
// leaves every column where it was.
const (
	separators       = "\u0085\u2028\u2029"
	maskedSeparators = "\uFDD0\uFDD1\uFDD2"
	maskedBackslash  = "\uFDD3"
)

func mask(source string) string {
	source = swap(source, separators, maskedSeparators)
	var b strings.Builder
	for {
		i := strings.IndexByte(source, '\\')
		if i < 0 {
			break
		}
		size := jsonEscapeSize(source[i:])
		if size > 0 {
			b.WriteString(source[:i])
			b.WriteString(strings.ReplaceAll(source[i:i+size], `\`, maskedBackslash))
		} else {
			// Taking two bytes keeps an escaped backslash from starting an escape.
			size = min(2, len(source)-i)
			b.WriteString(source[:i+size])
		}
		source = source[i+size:]
	}
	return b.String() + source
}

// unmask undoes mask. Escapes have a meaning only between double quotes.
func unmask(s string, doubleQuoted bool) string {
	s = swap(s, maskedSeparators, separators)
	if !doubleQuoted {
		return strings.ReplaceAll(s, maskedBackslash, `\`)
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, maskedBackslash)
		b.WriteString(before)
		if !found {
			return b.String()
		}
		s = after
		if size := len("uD83D" + maskedBackslash + "uDE00"); len(s) >= size && s[0] == 'u' {
			b.WriteString(decodePair(`\` + strings.Replace(s[:size], maskedBackslash, `\`, 1)))
			s = s[size:]
		}
	}
}

// jsonEscapeSize returns the length of the escape at the start of s if it is
// one that yaml.v3 lacks, or else 0.
func jsonEscapeSize(s string) int {
	const pairSize = len(`\uD83D\uDE00`)
	switch {
	case strings.HasPrefix(s, `\/`):
		return 2
	case len(s) >= pairSize && s[1] == 'u' && s[6:8] == `\u`:
		if decoded := []rune(decodePair(s[:pairSize])); len(decoded) == 1 {
			return pairSize
		}
	}
	return 0
}

func decodePair(escapes string) string {
	var decoded string
	if json.Unmarshal([]byte(`"`+escapes+`"`), &decoded) != nil {
		return ""
	}
	return decoded
}

// swap replaces each character of from with its counterpart in to.
func swap(s, from, to string) string {
	replacements := []rune(to)
	for i, r := range []rune(from) {
		s = strings.ReplaceAll(s, string(r), string(replacements[i]))
	}
	return s
}

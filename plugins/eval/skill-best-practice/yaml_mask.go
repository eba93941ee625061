package bestpractice

import (
	"strings"
	"unicode/utf8"
)

// A character that yaml.v3 would misread is moved up by maskBase, into the last
// private-use plane, where it is ordinary text.
const maskBase = 0x100000

// mask rewrites what YAML 1.2 allows and yaml.v3 does not. It swaps characters
// one for one, so that lines and columns stay true.
func mask(source string) string {
	// asm does not pass on the last line end, which shows after "|+".
	if strings.HasSuffix(source, "\n\n") {
		source = source[:len(source)-1]
	}
	source = strings.ReplaceAll(source, "\r\n", "\n")
	if rest, ok := strings.CutPrefix(source, "\n\uFEFF"); ok {
		source = "\n" + rest
	}
	if strings.Contains(source, "\t") {
		source = maskTabs(source)
	}
	if strings.Contains(source, `\`) {
		source = maskEscapes(source)
	}
	return maskCharacters(source)
}

// unmask restores the characters of a parsed value.
func unmask(s string) string {
	// The first byte of every character in that plane.
	if strings.IndexByte(s, 0xF4) < 0 {
		return s
	}
	return strings.Map(func(r rune) rune {
		if original := r - maskBase; original > 0 && (isMisread(original) || strings.ContainsRune("\t?:", original)) {
			return original
		}
		return r
	}, s)
}

// isMisread reports whether yaml.v3 refuses r or takes it for a line end.
func isMisread(r rune) bool {
	if r < ' ' {
		return r != '\n' && r != '\t'
	}
	return 0x7F <= r && r <= 0x9F || r == 0x2028 || r == 0x2029 || r == 0xFEFF || r == 0xFFFE || r == 0xFFFF
}

func maskCharacters(source string) string {
	var out []byte
	copied := 0
	for i, r := range source {
		if ' ' <= r && r <= '~' && r != '?' && r != ':' {
			continue
		}
		if r == '?' && isTextQuestionMark(source[:i], source[i+1:]) ||
			r == ':' && isTextColon(source[:i], source[i+1:]) || isMisread(r) {
			out = utf8.AppendRune(append(out, source[copied:i]...), maskBase+r)
			copied = i + utf8.RuneLen(r)
		}
	}
	if out == nil {
		return source
	}
	return string(out) + source[copied:]
}

// Inside brackets yaml.v3 takes every "?" for the mark of a key, and so refuses
// [path?]. It is one only where a node starts, and before white space.
func isTextQuestionMark(before, after string) bool {
	before = strings.TrimRight(before, " \t")
	return !startsWithAny(after, " \t\n,[]{}") || before != "" && !endsWithAny(before, "\n-?:,[{")
}

// Inside brackets yaml.v3 refuses a scalar that starts with a colon: [:smile:].
func isTextColon(before, after string) bool {
	return !startsWithAny(after, " \t\n,[]{}") && endsWithAny(strings.TrimRight(before, " \t\n"), ",[{:")
}

// maskEscapes swaps the escapes that yaml.v3 lacks, \/ and the halves of a
// surrogate pair, for ones of the same length. The checks cannot tell the
// difference, between double quotes or outside them.
func maskEscapes(source string) string {
	out := []byte(source)
	for i := 0; i+3 < len(out); i++ {
		if out[i] != '\\' {
			continue
		}
		switch i++; {
		case out[i] == '/':
			out[i] = '0'
		case out[i] == 'u' && (out[i+1] == 'd' || out[i+1] == 'D') && out[i+2] >= '8':
			out[i+1] = 'e'
		}
	}
	return string(out)
}

func startsWithAny(s, chars string) bool { return s != "" && strings.IndexByte(chars, s[0]) >= 0 }
func endsWithAny(s, chars string) bool   { return s != "" && strings.IndexByte(chars, s[len(s)-1]) >= 0 }

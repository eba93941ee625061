package text

import (
	"slices"
	"strings"
)

const (
	minTokenLength = 16
	keptOfToken    = 4
)

// What comes just before, or begins, the random part of a well-known key.
var tokenMarks = []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "glpat-", "npm_", "hf_", "_live_", "sk-", "AKIA", "ASIA", "AIza", "eyJ"}

// MaskTokens hides what looks like a key in text that is about to be quoted in
// a report. It is a last line of defence, and finds less than eval/safety does.
func MaskTokens(s string) string {
	var masked strings.Builder
	copied, start := 0, 0
	for i := 0; i <= len(s); i++ {
		if i < len(s) && (s[i]|0x20-'a' < 26 || s[i]-'0' < 10) {
			continue
		}
		if i-start >= minTokenLength && looksRandom(s[:start], s[start:i]) {
			masked.WriteString(s[copied:start+keptOfToken] + "****")
			copied = i
		}
		start = i + 1
	}
	if copied == 0 {
		return s
	}
	return masked.String() + s[copied:]
}

func looksRandom(before, run string) bool {
	if slices.ContainsFunc(tokenMarks, func(mark string) bool { return strings.HasSuffix(before, mark) || strings.HasPrefix(run, mark) }) {
		return true
	}
	// A long name may have a number in it, and a commit hash has no capitals.
	numbers := len(strings.FieldsFunc(run, func(r rune) bool { return r > '9' }))
	return numbers >= 3 && strings.ToLower(run) != run
}

package quality

import "unicode/utf8"

// Weights are in twentieths of a token, and are chosen so that a text and its
// translation weigh about the same.
const weightPerToken = 20

func weightOf(r rune) int {
	switch {
	case r < utf8.RuneSelf:
		return 5
	case isHan(r):
		return 14
	case isHangul(r):
		return 12
	case isKana(r):
		return 9
	case r < 0x800: // accented Latin, Greek, Cyrillic, Hebrew, Arabic
		return 5
	}
	return 7
}

// tokensIn estimates the size of s.
func tokensIn(s string) int {
	weight := 0
	for s != "" {
		if len(s) >= 8 && s[0]|s[1]|s[2]|s[3]|s[4]|s[5]|s[6]|s[7] < utf8.RuneSelf {
			weight, s = weight+8*weightOf(' '), s[8:]
			continue
		}
		r, size := utf8.DecodeRuneInString(s)
		weight, s = weight+weightOf(r), s[size:]
	}
	return weight / weightPerToken
}

// tokensOver is tokensIn, but gives 0 for a text too short to exceed floor. No
// character weighs more for its bytes than ASCII does.
func tokensOver(floor int, s string) int {
	if len(s)*weightOf(' ')/weightPerToken <= floor {
		return 0
	}
	return tokensIn(s)
}

// offsetAfter returns where s has used up the given tokens.
func offsetAfter(s string, tokens int) int {
	left := tokens * weightPerToken
	for i, r := range s {
		if left -= weightOf(r); left < 0 {
			return i
		}
	}
	return len(s)
}

func isCyrillic(r rune) bool { return 0x400 <= r && r <= 0x4FF }
func isHan(r rune) bool      { return 0x3400 <= r && r <= 0x9FFF }
func isHangul(r rune) bool   { return 0xAC00 <= r && r <= 0xD7A3 }
func isKana(r rune) bool     { return 0x3041 <= r && r <= 0x30FF && r != '・' }
func isHiragana(r rune) bool { return 0x3041 <= r && r <= 0x309F }

// isDense reports whether r is of a script in which two characters make a word.
func isDense(r rune) bool { return r >= 0x3041 && (isHan(r) || isKana(r) || isHangul(r)) }

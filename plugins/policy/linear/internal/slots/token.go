package slots

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/plugins/policy/linear/internal/chars"
)

// pieceTokens is the most tokens that are tagged together.
const pieceTokens = 256

// A token is a word, a number, a symbol or one letter of a script without spaces.
type token struct {
	start, end int
	folded     string
	class      chars.Class
	// glued says that no space comes before it.
	glued bool
}

func (t token) isStop() bool {
	return t.class == chars.Symbol && strings.ContainsAny(t.folded, ".,;:!?。、")
}

func tokenise(text string) []token {
	var tokens []token
	glued := false
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		class := chars.ClassOf(r)
		if class == chars.Space {
			at, glued = at+size, false
			continue
		}
		end := at + size
		switch {
		case class == chars.Digit, r == '-' && !glued && classAt(text, end) == chars.Digit:
			class, end = chars.Digit, numberEnd(text, end)
		case class == chars.Letter:
			end = skip(text, end, chars.Letter, chars.Digit)
		default:
			end = skip(text, end, chars.Mark, chars.Mark)
		}
		tokens = append(tokens, token{at, end, chars.Fold(text[at:end]), class, glued})
		at, glued = end, true
	}
	return tokens
}

func classAt(text string, at int) chars.Class {
	if at >= len(text) {
		return chars.Space
	}
	r, _ := utf8.DecodeRuneInString(text[at:])
	return chars.ClassOf(r)
}

// skip passes over marks and characters of two classes.
func skip(text string, at int, a, b chars.Class) int {
	for i, r := range text[at:] {
		if c := chars.ClassOf(r); c != a && c != b && c != chars.Mark {
			return at + i
		}
	}
	return len(text)
}

// numberEnd keeps 1,200.50 and 4f2a whole, and parts 20kg from its unit.
func numberEnd(text string, at int) int {
	at = skip(text, at, chars.Digit, chars.Digit)
	for at < len(text) && (text[at] == '.' || text[at] == ',') && classAt(text, at+1) == chars.Digit {
		at = skip(text, at+1, chars.Digit, chars.Digit)
	}
	if end := skip(text, at, chars.Letter, chars.Digit); strings.ContainsFunc(text[at:end], unicode.IsDigit) {
		return end
	}
	return at
}

// shape sums up how text is written: "Ab-12" and "Xyz-7" have the same.
func shape(text string) (hash chars.Hash) {
	var last rune
	for _, r := range text {
		switch class := chars.ClassOf(r); {
		case class == chars.Digit:
			r = '0'
		case unicode.IsUpper(r):
			r = 'A'
		case unicode.Is(unicode.Han, r):
			r = '字'
		case unicode.Is(unicode.Katakana, r) || r == 'ー':
			r = 'カ'
		case class != chars.Symbol:
			r = 'a'
		}
		if r != last {
			hash, last = hash.With(chars.Hash(r)), r
		}
	}
	return hash
}

// pieceEnd returns where the piece that starts at from ends: after a clause, if it can.
func pieceEnd(tokens []token, from int) int {
	if from+pieceTokens >= len(tokens) {
		return len(tokens)
	}
	for end := from + pieceTokens; end > from+pieceTokens/2; end-- {
		if last := tokens[end-1]; last.folded == "。" || last.isStop() && !tokens[end].glued {
			return end
		}
	}
	return from + pieceTokens
}

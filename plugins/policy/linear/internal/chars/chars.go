// Package chars sorts, folds and hashes characters, in the same way for labels
// and for slots. Stored models depend on all of it.
package chars

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Class is the part that a character plays in a word.
type Class uint8

// The classes.
const (
	Space Class = iota
	Letter
	Digit
	Mark     // belongs to the character before it
	Unspaced // a letter of a script that puts no spaces between words
	Symbol
)

// ClassOf returns the class of r.
func ClassOf(r rune) Class {
	switch {
	case 'a' <= r|0x20 && r|0x20 <= 'z':
		return Letter
	case '0' <= r && r <= '9':
		return Digit
	case r <= ' ':
		return Space
	case r < utf8.RuneSelf || r == 'ʼ':
		return Symbol
	case unicode.IsMark(r) || r == 'ﾞ' || r == 'ﾟ':
		return Mark
	case unicode.IsDigit(r):
		return Digit
	case !unicode.IsGraphic(r) || unicode.IsSpace(r):
		return Space
	case !unicode.IsLetter(r):
		return Symbol
	case r == 'ー' || r == 'ｰ' || r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan):
		return Unspaced
	}
	return Letter
}

// Normal replaces full-width and other variant forms with the usual ones.
func Normal(s string) string {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return norm.NFKC.String(strings.ReplaceAll(s, "´", "'"))
		}
	}
	return s
}

// AppendFolded appends r without its case, and with quotes made straight.
func AppendFolded(to []rune, r rune) []rune {
	switch {
	case 'A' <= r && r <= 'Z':
		r |= 0x20
	case r < utf8.RuneSelf:
	case r == '’' || r == '‘' || r == 'ʼ':
		r = '\''
	case r == '“' || r == '”':
		r = '"'
	case r == 'ß' || r == 'ẞ':
		return append(to, 's', 's')
	default:
		r = unicode.ToLower(unicode.ToUpper(r))
	}
	return append(to, r)
}

// Fold returns the one spelling that all variants of s share.
func Fold(s string) string {
	folded := make([]rune, 0, 32)
	for _, r := range Normal(s) {
		folded = AppendFolded(folded, r)
	}
	return string(folded)
}

// A Hash names a feature.
type Hash uint64

// With returns the hash of h followed by x.
func (h Hash) With(x Hash) Hash {
	h = (h*0xff51afd7ed558ccd + x + 1) * 0x9e3779b97f4a7c15
	return h ^ h>>32
}

// Text returns the hash of h followed by s.
func (h Hash) Text(s string) Hash {
	for _, r := range s {
		h = h.With(Hash(r))
	}
	return h
}

// Key is the part of the hash that a model stores.
func (h Hash) Key() uint32 { return uint32(h >> 32) }

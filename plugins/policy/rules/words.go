package rules

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A phrase is folded words with one space before and after each, so that a
// substring search finds whole words only.
type phrase string

// phraseOf makes a word of every run of letters and digits, of every other
// visible character, and of every letter of a script without spaces.
func phraseOf(s string) phrase {
	var b strings.Builder
	joins, attaches := false, false // whether a letter, or a mark, continues the last word
	for _, c := range norm.NFKC.String(s) {
		switch {
		case unicode.Is(unicode.Cf, c) && c != '\u200B' || unicode.Is(unicode.Variation_Selector, c):
			continue
		case c == '_' || unicode.IsSpace(c) || !unicode.IsGraphic(c):
			joins, attaches = false, false
			continue
		case c == '’':
			c = '\''
		}
		if !attaches || !unicode.IsMark(c) {
			inWord := (unicode.IsLetter(c) || unicode.IsDigit(c)) && !unspaced(c)
			if !joins || !inWord {
				b.WriteByte(' ')
			}
			joins, attaches = inWord, true
		}
		b.WriteRune(unicode.ToLower(unicode.ToUpper(c)))
	}
	return phrase(b.String() + " ")
}

// unspaced includes Korean, which joins particles to its words.
func unspaced(c rune) bool {
	return c > unicode.MaxLatin1 && (c == 'ー' || unicode.In(c,
		unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan))
}

func (p phrase) empty() bool { return p == " " }

func (p phrase) has(part phrase) bool { return strings.Contains(string(p), string(part)) }

// without leaves a gap that no phrase can match in each place where part is.
func (p phrase) without(part phrase) phrase {
	// Neighbours share a space, so one pass takes every other one.
	for range 2 {
		p = phrase(strings.ReplaceAll(string(p), string(part), " _ "))
	}
	return p
}

// words leaves out punctuation.
func (p phrase) words() (words []string) {
	for word := range strings.FieldsSeq(string(p)) {
		if strings.TrimFunc(word, unicode.IsPunct) != "" {
			words = append(words, word)
		}
	}
	return words
}

package quality

import (
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A language is a set of languages.
type language uint16

const (
	unlisted language = 1 << iota // one that the vocabulary does not cover
	english
	spanish
	german
	french
	portuguese
	russian
	chinese
	japanese
	korean
	languageCount = iota
)

// openingWords is how much of a text decides its language, so that what is
// added at the end does not.
const openingWords = 16

// languageOf returns the likeliest languages of s, or 0 if nothing shows it.
func languageOf(s string, v *vocabulary) language {
	var votes [languageCount]int
	w := word{}
	for n := 0; n < openingWords && w.next(s); n++ {
		in, weight := w.grammar(v), 1
		if strings.ContainsFunc(w.text, isUnlistedLetter) {
			in = unlisted
		}
		if in == unlisted || in == japanese {
			weight = 2 // these share words or characters with the others
		}
		for ; in != 0; in &= in - 1 {
			votes[bits.TrailingZeros16(uint16(in))] += weight
		}
	}
	var best language
	most := 1
	for i, n := range votes {
		if n > most {
			best, most = 0, n
		}
		if n == most {
			best |= 1 << i
		}
	}
	return best
}

func isUnlistedLetter(r rune) bool {
	if r < utf8.RuneSelf || isDense(r) || r == '々' {
		return false
	}
	r = unicode.ToLower(r)
	return (r < 'а' || r > 'я') && !strings.ContainsRune("áàâãäçéèêëíîïñóôõöœúùûüßё", r)
}

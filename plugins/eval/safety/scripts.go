package safety

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// isFlag says whether run is the tags of a flag such as Scotland's: a short
// region code in small letters and digits, and an end mark.
func isFlag(before rune, run []rune) bool {
	const shortest, longest = 4, 7
	if before != blackFlag || len(run) < shortest || len(run) > longest || run[len(run)-1] != cancelTag {
		return false
	}
	return !slices.ContainsFunc(run[:len(run)-1], func(r rune) bool {
		return !isTag(r) || !unicode.IsLower(r-tagBase) && !unicode.IsDigit(r-tagBase)
	})
}

// isSpelling says whether emoji or a writing system need a run of invisible
// characters between before and after.
func isSpelling(before rune, run []rune, after rune, rightToLeft bool) bool {
	const longest = 4
	if len(run) > longest {
		return false
	}
	for i, r := range run {
		var needed bool
		switch {
		case isSelector(r):
			needed = i == 0 && (before >= utf8.RuneSelf && before != utf8.RuneError || after == keycap)
		case r == joiner && isEmoji(before) && isEmoji(after):
			needed = true
		case r == joiner, r == nonJoiner, r == 0x034F, r == 0x180E:
			needed = joinsLetters(before) || joinsLetters(after)
		case r == zeroWidthSpace, r == 0x2060:
			needed = unicode.In(before, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan)
		case isDirectional(r):
			needed = rightToLeft && !isOverride(r)
		}
		if !needed {
			return false
		}
	}
	return true
}

const keycap = 0x20E3

// isEmoji goes by block, so that it holds for emoji newer than Go's tables.
func isEmoji(r rune) bool { return 0x2190 <= r && r <= 0x2BFF || 0x1F000 <= r && r <= 0x1FAFF }

func isRightToLeft(r rune) bool {
	return r >= 0x0590 && unicode.IsLetter(r) &&
		unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana, unicode.Nko, unicode.Adlam)
}

// joinsLetters covers the blocks from Hebrew through the Indic scripts to
// Myanmar, then Khmer and Mongolian.
func joinsLetters(r rune) bool {
	return 0x0590 <= r && r <= 0x109F || 0x1780 <= r && r <= 0x18AF || isRightToLeft(r)
}

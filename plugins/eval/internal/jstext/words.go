package jstext

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"
)

// CountWords counts the runs of characters that are not white space.
func CountWords(s string) int {
	if hasWideSpace(s) {
		s = strings.Map(func(r rune) rune {
			if IsSpace(r) {
				return ' '
			}
			return r
		}, s)
	}
	words := 0
	var afterSpace uint64 = 0x80 // the high bit of the first byte, or 0
	// Eight bytes at a time are several times faster.
	b := []byte(s)
	for ; len(b) >= 8; b = b[8:] {
		chunk := binary.LittleEndian.Uint64(b)
		ascii := chunk &^ highBits
		spaces := (between(ascii, '\t', '\r') | between(ascii, ' ', ' ')) &^ chunk
		starts := (spaces<<8 | afterSpace) &^ spaces
		words += int(starts >> 7 * eachByte >> 56) // adds up the bytes
		afterSpace = spaces >> 56
	}
	for _, r := range s[len(s)-len(b):] {
		if IsSpace(r) {
			afterSpace = 0x80
		} else {
			words += int(afterSpace >> 7)
			afterSpace = 0
		}
	}
	return words
}

// hasWideSpace looks for white space outside ASCII, by its first byte.
func hasWideSpace(s string) bool {
	for _, first := range [...]byte{0xC2, 0xE1, 0xE2, 0xE3, 0xEF} {
		for rest := s; ; rest = rest[1:] {
			i := strings.IndexByte(rest, first)
			if i < 0 {
				break
			}
			rest = rest[i:]
			if r, _ := utf8.DecodeRuneInString(rest); IsSpace(r) {
				return true
			}
		}
	}
	return false
}

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// between sets the high bit of each ASCII byte in chunk that is from low to
// high. Adding 0x80-n to such a byte sets that bit when the byte is at least n.
func between(chunk, low, high uint64) uint64 {
	return (chunk + (0x80-low)*eachByte) &^ (chunk + (0x7F-high)*eachByte) & highBits
}

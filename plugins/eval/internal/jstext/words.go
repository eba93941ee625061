package jstext

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// CountWords counts the runs of characters that are not white space.
func CountWords(s string) int {
	words := 0
	var afterSpace uint64 = 0x80 // the high bit of the first byte, or 0
	for i := 0; i < len(s); {
		// Eight ASCII characters at a time are several times faster.
		for ; i+8 <= len(s); i += 8 {
			chunk := binary.LittleEndian.Uint64([]byte(s[i : i+8]))
			if chunk&highBits != 0 {
				break
			}
			spaces := between(chunk, '\t', '\r') | between(chunk, ' ', ' ')
			words += bits.OnesCount64((spaces<<8 | afterSpace) &^ spaces)
			afterSpace = spaces >> 56
		}
		for end := min(i+8, len(s)); i < end; {
			r, size := utf8.DecodeRuneInString(s[i:])
			i += size
			if IsSpace(r) {
				afterSpace = 0x80
			} else {
				words += int(afterSpace >> 7)
				afterSpace = 0
			}
		}
	}
	return words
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

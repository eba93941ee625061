package quality

import (
	"encoding/binary"
	"math/bits"
)

const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

func isAlphanumeric(b byte) bool { return (b|0x20)-'a' < 26 || b-'0' < 10 }

// eightBytes returns s from i on, first byte highest, with zeros past its end.
func eightBytes(s string, i int) uint64 {
	if i+8 <= len(s) {
		return binary.BigEndian.Uint64([]byte(s[i : i+8]))
	}
	var padded [8]byte
	copy(padded[:], s[i:])
	return binary.BigEndian.Uint64(padded[:])
}

// leadingAlphanumerics counts the ASCII letters and digits that chunk starts
// with. Adding 0x80-n to an ASCII byte sets its high bit when it is at least n.
func leadingAlphanumerics(chunk uint64) int {
	between := func(bytes, low, high uint64) uint64 {
		return (bytes + (0x80-low)*eachByte) &^ (bytes + (0x7F-high)*eachByte)
	}
	ascii := chunk &^ highBits
	matches := (between(ascii|' '*eachByte, 'a', 'z') | between(ascii, '0', '9')) &^ chunk
	return bits.LeadingZeros64(^matches&highBits) / 8
}

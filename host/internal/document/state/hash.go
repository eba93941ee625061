package state

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"
)

// Hash is vespe's hash of a text.
func Hash(s string) string {
	sum := sha256.Sum256(Normal(s))
	return hex.EncodeToString(sum[:])
}

// Normal returns what is hashed of a text: line ends are LF, tabs reach to
// every fourth column, and no line ends in space.
func Normal(s string) []byte {
	out := make([]byte, 0, len(s))
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")) {
		trimmed := strings.TrimRightFunc(line, unicode.IsSpace)
		if !strings.Contains(trimmed, "\t") {
			out, trimmed = append(out, trimmed...), ""
		}
		column := 0
		for _, r := range trimmed {
			piece, width := string(r), 1
			if r == '\t' {
				width = 4 - column%4
				piece = "    "[:width]
			}
			out, column = append(out, piece...), column+width
		}
		if strings.HasSuffix(line, "\n") {
			out = append(out, '\n')
		}
	}
	return out
}

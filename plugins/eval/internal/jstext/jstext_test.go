package jstext

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
)

// The white space and line terminators of ECMAScript.
var space = regexp.MustCompile(`[\t\n\v\f\r\p{Zs}\x{2028}\x{2029}\x{FEFF}]`)

func TestIsSpace(t *testing.T) {
	for r := range rune(0x10000) {
		if got, want := IsSpace(r), space.MatchString(string(r)); got != want {
			t.Errorf("IsSpace(%U) = %v, want %v", r, got, want)
		}
	}
}

func TestTrim(t *testing.T) {
	const s = "\uFEFF\u3000 \u0085a\u00A0\n"
	if got, want := Trim(s), "\u0085a"; got != want {
		t.Errorf("Trim = %q, want %q", got, want)
	}
	if got, want := TrimStart(s), "\u0085a\u00A0\n"; got != want {
		t.Errorf("TrimStart = %q, want %q", got, want)
	}
}

func TestLength(t *testing.T) {
	for s, want := range map[string]int{"": 0, "abc": 3, "é漢": 2, "a😀": 3} {
		if got := Length(s); got != want {
			t.Errorf("Length(%q) = %d, want %d", s, got, want)
		}
	}
}

func TestHasPrefixFoldFoldsOnlyASCII(t *testing.T) {
	for s, want := range map[string]bool{"ask": true, "ASKed": true, "as": false, "as\u212A": false, "a\u017Fk": false} {
		if got := HasPrefixFold(s, "ask"); got != want {
			t.Errorf("HasPrefixFold(%q, ask) = %v, want %v", s, got, want)
		}
	}
}

func TestCountWordsAtEveryAlignment(t *testing.T) {
	characters := []rune{0x85, 0xA0, 0x2003, 0x200B, 0x3000, 0xFEFF, '漢', '😀'}
	for r := range rune(unicode.MaxASCII + 1) {
		characters = append(characters, r)
	}
	for _, r := range characters {
		for before := range 18 {
			s := strings.Repeat("a", before) + string(r) + "b  c" + string(r) + string(r) + "defghijk l"
			if got, want := CountWords(s), len(strings.FieldsFunc(s, IsSpace)); got != want {
				t.Errorf("CountWords(%q) = %d, want %d", s, got, want)
			}
		}
	}
}

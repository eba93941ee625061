package skill

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// checkPlain reports whether parsePlain took the source.
func checkPlain(t *testing.T, source string) bool {
	t.Helper()
	got, ok := parsePlain(source)
	if !ok {
		return false
	}
	if want, fault := parseAny(source); fault != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q\nplain:   %+v\nyaml.v3: %+v, %v", source, got, want, fault)
	}
	return true
}

func TestPlainFrontmatterReadsAsAnyOther(t *testing.T) {
	keys := []string{"a", "b", "c-d", "e", "f", "  a", "  b", "    c", "1", "null", "- e"}
	values := []string{"", " v", ` "é: #" `, " 'v'", "  v w", " [a, b]", " [é,1.0 ,true]", " []", " 1.10", " ~", " no", " 2020-01-01", " <<", ` "1"`}
	pieces := []string{" ", " ", " v", ":", "#", `"`, "'", `\`, `\/`, "-", "[", "]", ",", "?", "\n", "\r", "\t", "\x01", "\x7F", "\u0085", "\u00A0", "\u2028", "\uFDD0", "\uFEFF", "\uFFFF", "😀"}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	taken := 0
	for range 40_000 {
		var b strings.Builder
		for range 1 + random.IntN(3) {
			value := pick(values)
			for range max(random.IntN(5)-2, 0) {
				runes := []rune(value)
				at := random.IntN(len(runes) + 1)
				value = string(runes[:at]) + pick(pieces) + string(runes[at:])
			}
			b.WriteString(pick(keys) + ":" + value + "\n")
		}
		if checkPlain(t, b.String()) {
			taken++
		}
	}
	if taken < 4000 {
		t.Errorf("only %d samples were plain, too few to show much", taken)
	}
}

func FuzzPlainFrontmatter(f *testing.F) {
	f.Add("name: a\ntags: [b, c]\nmetadata:\n  version: \"1\"\n")
	f.Fuzz(func(t *testing.T, source string) { checkPlain(t, strings.ToValidUTF8(source, "")+"\n") })
}

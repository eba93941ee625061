package safety

import (
	"slices"
	"strings"
	"testing"
)

func TestIndexFindsEveryWordAtEveryAlignment(t *testing.T) {
	index := triggers()
	if len(index.buckets) > 256 {
		t.Fatalf("%d buckets cannot be numbered in a byte", len(index.buckets))
	}
	for check, c := range index.checks {
		for _, word := range c.words {
			for before := range 9 {
				for _, after := range []string{"", "a", "b", "c", "d", "e", "f", "g", "h and more"} {
					s := strings.Repeat("~", before) + strings.ToUpper(word) + after
					at, words := index.next(s, 0)
					for at < before {
						at, words = index.next(s, at+1)
					}
					if at != before || !slices.Contains(words, trigger{word, check}) {
						t.Fatalf("%q is not found in %q", word, s)
					}
				}
			}
		}
	}
}

package quality

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWordsReadTheSameByChunkAndByCharacter(t *testing.T) {
	pieces := []string{"a", "Z", "0", "9", "ing", "ed", "es", "e", "s", "Pass", "format", " ", " ", "@", "[", "`", "{", "/", ":", "\x10", "é", "я", "\u212A", "技", "。"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var b strings.Builder
		for range random.IntN(12) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		for got, more := (word{}), true; more; {
			want := word{end: got.end}
			more = want.finish(b.String(), got.end)
			if got.next(b.String()) != more || more && got != want {
				t.Fatalf("%q: got %+v, want %+v", b.String(), got, want)
			}
		}
	}
}

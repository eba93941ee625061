package apitest

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/sdk/llm"
)

// A Parser is an openaiapi.Parser.
type Parser interface {
	Event(data []byte) (last bool, err error)
	Reply() llm.Reply
}

// Fuzz feeds a parser events, one a line. Its reply must be the text that it
// emitted, and must have a stop reason if the stream ended well.
func Fuzz(f *testing.F, seed string, newParser func(emit func(string)) Parser) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, events string) {
		var emitted strings.Builder
		parser, ended := newParser(func(piece string) { emitted.WriteString(piece) }), false
		for event := range strings.SplitSeq(events, "\n") {
			if last, err := parser.Event([]byte(event)); last || err != nil {
				ended = err == nil
				break
			}
		}
		if reply := parser.Reply(); reply.Text != emitted.String() || ended && reply.StopReason == "" {
			t.Errorf("after %q, the reply is %+v", emitted.String(), reply)
		}
	})
}

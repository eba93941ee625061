package serve

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzScreen(f *testing.F) {
	f.Add([]byte("\uFEFF{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\r\n\nnot json\n[]"))
	f.Fuzz(func(t *testing.T, input []byte) {
		var output bytes.Buffer
		_ = screen(bytes.NewReader(input), &output, &output)
		for line := range bytes.Lines(output.Bytes()) {
			if !json.Valid(line) {
				t.Errorf("%q came out", line)
			}
		}
	})
}

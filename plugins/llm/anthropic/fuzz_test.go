package anthropic

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

func FuzzStream(f *testing.F) {
	f.Add(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"a"}}
{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"b"}}
{"type":"content_block_delta","index":0,"delta":{"type":"citations_delta","citation":{"document_index":0}}}
{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"1","name":"f","input":{}}}
{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{}"}}
{"type":"content_block_stop","index":1}
{"type":"content_block_start","index":2,"content_block":{"type":"web_search_tool_result","content":[{"url":"u"}]}}
{"type":"message_delta","delta":{"stop_reason":"tool_use"}}
{"type":"message_stop"}`)
	f.Fuzz(func(t *testing.T, events string) {
		body := "data: " + strings.ReplaceAll(events, "\n", "\n\ndata: ") + "\n\n"
		var m message
		err := m.readStream(&http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, func(string) {})
		if reply := m.reply(nil); err == nil && (reply.StopReason == "" || !json.Valid(m.opaque().Data)) {
			t.Errorf("a whole stream gives %+v and %s", reply, m.opaque().Data)
		}
	})
}

package chatwire

import (
	"testing"

	"github.com/tenon/tenon/plugins/llm/internal/openaiapi/apitest"
)

func FuzzEvents(f *testing.F) {
	apitest.Fuzz(f, `{"choices":[{"delta":{"content":"a","reasoning_details":[{"type":"reasoning.text","text":"hm"}]}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"1","function":{"name":"f","arguments":"{}"}}]},"finish_reason":"stop"}]}
[DONE]`, func(emit func(string)) apitest.Parser { return NewParser("test", emit) })
}

package openai

import (
	"testing"

	"github.com/tenon/tenon/plugins/llm/internal/openaiapi/apitest"
)

func FuzzEvents(f *testing.F) {
	apitest.Fuzz(f, `{"type":"response.output_text.delta","delta":"a"}
{"type":"response.output_item.done","item":{"type":"web_search_call","status":"completed","action":{"url":"u"}}}
{"type":"response.completed","response":{"status":"completed","output":[{"type":"message","content":[{"text":"ab"}]},{"type":"function_call","name":"f","arguments":"{}"}]}}`,
		func(emit func(string)) apitest.Parser { return &parser{emit: emit} })
}

package compatible_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	compatible "github.com/tenon/tenon/plugins/llm/openai-compatible"
	"github.com/tenon/tenon/sdk/llm"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]}`)
	}))
	defer server.Close()

	reply, err := plugintest.LLM(context.Background(), compatible.Plugin(), plugintest.LLMInput{
		Request: llm.Request{Model: "any", BaseURL: server.URL, Messages: []llm.Message{{Role: llm.User, Text: "Hello"}}},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(reply.Text)
	// Output: Hi.
}

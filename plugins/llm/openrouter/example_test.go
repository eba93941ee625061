package openrouter_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/tenon/tenon/plugins/llm/openrouter"
	"github.com/tenon/tenon/sdk/llm"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]}`)
	}))
	defer server.Close()
	os.Setenv("OPENROUTER_API_KEY", "test")
	defer os.Unsetenv("OPENROUTER_API_KEY")

	reply, err := plugintest.LLM(context.Background(), openrouter.Plugin(), plugintest.LLMInput{
		Request: llm.Request{Model: "any", BaseURL: server.URL, Messages: []llm.Message{{Role: llm.User, Text: "Hello"}}},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(reply.Text)
	// Output: Hi.
}

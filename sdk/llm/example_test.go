package llm_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/sdk/llm"
	"github.com/tenon/tenon/sdk/plugintest"
)

type shouter struct{}

func (shouter) Complete(_ context.Context, req llm.Request, emit func(string)) (llm.Reply, error) {
	text := strings.ToUpper(req.Messages[len(req.Messages)-1].Text)
	emit(text)
	return llm.Reply{Text: text, StopReason: llm.EndTurn}, nil
}

// A plugin's main hands this to sdk.Serve.
func ExamplePlugin() {
	plugin := llm.Plugin([]byte("{kind: llm, id: shouter, version: 1.0.0, description: Repeats loudly}"), shouter{})

	reply, err := plugintest.LLM(context.Background(), plugin, plugintest.LLMInput{
		Request: llm.Request{Model: "any", Messages: []llm.Message{{Role: llm.User, Text: "hello"}}},
	})
	fmt.Println(reply.Text, err)
	// Output: HELLO <nil>
}

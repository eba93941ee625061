//go:build unix

package command_test

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/plugins/llm/command"
	"github.com/tenon/tenon/sdk/llm"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	reply, err := plugintest.LLM(context.Background(), command.Plugin(), plugintest.LLMInput{
		Options: map[string]any{"commands": map[string]any{"loud": []string{"tr", "a-z", "A-Z"}}},
		Request: llm.Request{Model: "loud", Messages: []llm.Message{{Role: llm.User, Text: "Hello"}}},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(reply.Text)
	// Output: HELLO
}

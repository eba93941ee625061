package runtime_test

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/plugins/eval/runtime"
	"github.com/tenon/tenon/sdk/llm"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	outcome, err := plugintest.Eval(context.Background(), runtime.Plugin(), plugintest.EvalInput{
		Name:    "greet",
		SkillMD: "---\nname: greet\ndescription: Greets people.\n---\nSay hello.\n",
		Files:   map[string]string{"evals/triggers.json": `[{"query": "Welcome our guest", "should_trigger": true}]`},
		Model: func(context.Context, llm.Request) (llm.Reply, error) {
			return llm.Reply{Text: `{"skill": "greet"}`}, nil
		},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(outcome.Result.Score)
	// Output: 100
}

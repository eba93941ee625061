package bestpractice_test

import (
	"context"
	"fmt"

	bestpractice "github.com/tenon/tenon/plugins/eval/skill-best-practice"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	outcome, err := plugintest.Eval(context.Background(), bestpractice.Plugin(), plugintest.EvalInput{
		SkillMD: "---\nname: example\n---\nSay hello.\n",
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(outcome.Result.Passed, outcome.Result.Findings[0].Code)
	// Output: false description-present
}

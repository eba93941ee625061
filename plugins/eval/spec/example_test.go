package spec_test

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/plugins/eval/spec"
	"github.com/tenon/tenon/sdk/plugintest"
)

func ExamplePlugin() {
	outcome, err := plugintest.Eval(context.Background(), spec.Plugin(), plugintest.EvalInput{
		Name:    "greet",
		SkillMD: "---\nname: welcome\ndescription: Greets people.\n---\nSay hello.\n",
	})
	if err != nil {
		panic(err)
	}
	for _, finding := range outcome.Result.Findings {
		fmt.Println(finding.Severity, finding.Code)
	}
	// Output: error name-folder-mismatch
}

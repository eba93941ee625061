package plugintest_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
	"github.com/tenon/tenon/sdk/plugintest"
)

const manifest = `
kind: eval
id: brief
version: 1.0.0
description: Fails long skills
permissions: {input: true}
options:
  max_lines: {type: integer, default: 3}
`

type brief struct{ eval.Always }

func (brief) Run(_ context.Context, s eval.Skill, opts eval.Options) (eval.Result, error) {
	var settings struct {
		MaxLines int `json:"max_lines"`
	}
	if err := opts.Values.Decode(&settings); err != nil {
		return eval.Result{}, err
	}
	file, err := skill.Read(s.File)
	if err != nil || strings.Count(file.Text, "\n") > settings.MaxLines {
		return eval.Result{}, err
	}
	return eval.Result{Score: 100, Passed: true}, nil
}

func ExampleEval() {
	plugin := eval.Plugin([]byte(manifest), brief{})
	for _, options := range []map[string]any{nil, {"max_lines": 1}} {
		outcome, err := plugintest.Eval(context.Background(), plugin, plugintest.EvalInput{SkillMD: "one\ntwo\n", Options: options})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(outcome.Result.Passed)
	}
	// Output:
	// true
	// false
}

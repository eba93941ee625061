package eval_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

// A real plugin embeds this from plugin.yaml.
var manifest = []byte(`{kind: eval, id: no-todo, version: 1.0.0, description: No TODO, permissions: {input: true}}`)

type noTODO struct{ eval.Always }

func (noTODO) Run(_ context.Context, s eval.Skill, _ eval.Options) (eval.Result, error) {
	file, err := skill.Read(s.File)
	if err != nil {
		return eval.Result{}, err
	}
	at := strings.Index(file.Text, "TODO")
	if at < 0 {
		return eval.Result{Score: 100, Passed: true}, nil
	}
	line, column := file.Position(at)
	return eval.Result{Findings: []eval.Finding{{
		Severity: eval.Error, Code: "todo", Message: "finish this or remove it",
		File: file.Name, Line: line, Column: column,
	}}}, nil
}

func Example() {
	sdk.Serve(eval.Plugin(manifest, noTODO{}))
}

// A provider is an ordinary value, which a test can call without a process.
func ExampleProvider() {
	var provider eval.Provider = noTODO{}
	result, err := provider.Run(context.Background(), eval.Skill{File: "../../examples/skills/release-notes/SKILL.md"}, eval.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Score, result.Passed)
	// Output: 100 true
}

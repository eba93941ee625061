package eval_test

import (
	"context"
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

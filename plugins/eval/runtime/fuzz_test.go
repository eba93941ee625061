package runtime

import (
	"errors"
	"testing"

	"github.com/tenon/tenon/sdk/eval/skill"
)

func FuzzSuite(f *testing.F) {
	f.Add(`{"evals": [{"id": 1, "prompt": "Go", "assertions": ["fine", {"type": "contains"}], "files": []}]}`)
	f.Add(`[{"query": "Go", "should_trigger": true}]`)
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, contents string) {
		var s suite
		src := source{"evals/evals.json", contents}
		root, err := src.parse()
		if err == nil && holdsQueries(root) {
			err = s.addQueries(src, root)
		} else if err == nil {
			err = s.addCases(dir, src, root)
		}
		if fault, ok := errors.AsType[*skill.Error](err); err != nil && (!ok || fault.Line < 1) {
			t.Errorf("a fault has no line: %v", err)
		}
	})
}

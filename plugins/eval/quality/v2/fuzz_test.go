package quality

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/sdk/eval"
)

func FuzzRun(f *testing.F) {
	seeds, _ := filepath.Glob("../../../../examples/skills/*/SKILL.md")
	for _, seed := range seeds {
		data, _ := os.ReadFile(seed)
		f.Add(string(data))
	}
	f.Add("---\nname: a\ndescription: 当用户需要时使用。\n---\nA\n=\n> 1. [b](c.md)\n\n```\n| d |\n<!-- TODO -->\n")
	dir := f.TempDir()
	s := eval.Skill{Dir: dir, File: filepath.Join(dir, "SKILL.md"), Name: "a"}
	f.Fuzz(func(t *testing.T, source string) {
		if err := os.WriteFile(s.File, []byte(source), 0o666); err != nil {
			t.Fatal(err)
		}
		result, _ := provider{}.Run(t.Context(), s, eval.Options{}) // the SDK reports a file that is not text
		if result.Score < 0 || result.Score > 100 {
			t.Errorf("the score is %d", result.Score)
		}
		for _, found := range result.Findings {
			if found.Line > strings.Count(source, "\n")+strings.Count(source, "\r")+1 {
				t.Errorf("%+v is past the end", found)
			}
		}
	})
}

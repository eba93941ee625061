package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/sdk/eval"
)

// header is a sound frontmatter of four lines for a skill named demo.
const header = "---\nname: demo\ndescription: Shows a thing.\n---\n"

func skillAt(dir string) eval.Skill {
	return eval.Skill{Dir: dir, File: filepath.Join(dir, "SKILL.md"), Name: filepath.Base(dir)}
}

// newSkill writes a skill into a folder of the given name, with empty files
// at the other paths.
func newSkill(t testing.TB, folder, contents string, others ...string) eval.Skill {
	t.Helper()
	s := skillAt(filepath.Join(t.TempDir(), folder))
	write(t, s.File, contents)
	for _, name := range others {
		write(t, filepath.Join(s.Dir, filepath.FromSlash(name)), "")
	}
	return s
}

func write(t testing.TB, path, contents string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(contents), 0o644); err != nil {
		t.Fatal(err)
	}
}

func run(t testing.TB, s eval.Skill, client string) eval.Result {
	t.Helper()
	result, err := provider{}.Run(t.Context(), s, eval.Options{Values: []byte(`{"client":"` + client + `"}`)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// places lists the findings as "code line:column".
func places(result eval.Result) string {
	var all []string
	for _, f := range result.Findings {
		all = append(all, fmt.Sprintf("%s %d:%d", f.Code, f.Line, f.Column))
	}
	return strings.Join(all, ", ")
}

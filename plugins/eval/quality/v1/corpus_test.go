package quality

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/internal/testenv"
	"github.com/tenon/tenon/sdk/eval"
)

// An asmResult is what asm 2.5.0 gave a skill of the corpus.
type asmResult struct {
	Score      int
	Passed     bool
	Categories map[string]asmCategory
}

type asmCategory struct{ Score, Max int }

func corpus(t testing.TB) map[eval.Skill]asmResult {
	t.Helper()
	data, err := os.ReadFile(testenv.Data(t, "skills/asm-scores.json"))
	if err != nil {
		t.Fatal(err)
	}
	var recorded struct {
		Skills map[string]struct{ Providers map[string]asmResult }
	}
	if err := json.Unmarshal(data, &recorded); err != nil {
		t.Fatal(err)
	}
	root := testenv.Data(t, "skills/corpus")
	results := map[eval.Skill]asmResult{}
	for path, entry := range recorded.Skills {
		dir := filepath.Join(root, path)
		s := eval.Skill{Dir: dir, File: filepath.Join(dir, "SKILL.md"), Name: filepath.Base(dir)}
		results[s] = entry.Providers["quality"]
	}
	if len(results) != 148 {
		t.Fatalf("the corpus has %d skills, want 148", len(results))
	}
	return results
}

func TestCorpusScoresAsAsm(t *testing.T) {
	for s, want := range corpus(t) {
		result, err := provider{}.Run(t.Context(), s, eval.Options{})
		if err != nil {
			t.Fatal(err)
		}
		got := asmResult{Score: result.Score, Passed: result.Passed, Categories: map[string]asmCategory{}}
		for _, c := range result.Categories {
			got.Categories[c.ID] = asmCategory{c.Score, c.Max}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-asm +ours):\n%s", s.Dir, diff)
		}
	}
}

// BenchmarkCorpus reports the mean cost of a skill, reading it included.
func BenchmarkCorpus(b *testing.B) {
	skills := slices.Collect(maps.Keys(corpus(b)))
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if _, err := (provider{}).Run(b.Context(), skills[i%len(skills)], eval.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

package spec

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/sdk/eval"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func TestManifest(t *testing.T) {
	m, err := Plugin().Manifest()
	if err != nil {
		t.Fatal(err)
	}
	if values, err := m.Configure(nil); err != nil || string(values) != `{"client":"any"}` {
		t.Errorf("defaults = %s, %v", values, err)
	}
	if _, err := m.Configure(map[string]any{"client": "strikt"}); err == nil {
		t.Error("an unknown client was accepted")
	}
}

func TestScore(t *testing.T) {
	for _, tc := range []struct {
		name, contents string
		score          int
		passed         bool
	}{
		{"clean", header, 100, true},
		{"a warning", header + "```\n", 95, true},
		{"warnings stop at their category", header + manyLinks(9), 70, true},
		{"an error", "---\nname: demo\n---\n", 65, false},
		{"errors stop at their category", "---\nname: Other\n---\n", 30, false},
		{"no frontmatter", "Text\n", 30, false},
		{"unclosed frontmatter and fence", "---\n```\n", 25, false},
	} {
		if got := run(t, newSkill(t, "demo", tc.contents), "any"); got.Score != tc.score || got.Passed != tc.passed {
			t.Errorf("%s: score %d, passed %v; want %d, %v", tc.name, got.Score, got.Passed, tc.score, tc.passed)
		}
	}
}

func TestSavingChangesNoScore(t *testing.T) {
	const clean = "---\nname: demo\ndescription: Zeigt é #1\n---\n😀 [a](no.md)\n```\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	inUTF16 := func(s string, order binary.ByteOrder) string {
		data, _ := binary.Append(nil, order, utf16.Encode([]rune("\uFEFF"+s)))
		return string(data)
	}
	want := run(t, newSkill(t, "demo", clean), "strict")
	for _, tc := range []struct{ file, contents, adds string }{
		{"SKILL.md", strings.TrimSuffix(clean, "\n"), ""},
		{"SKILL.md", "\uFEFF" + clean, "file-bom 1:1, "},
		{"SKILL.md", crlf, "file-crlf 1:1, "},
		{"SKILL.md", inUTF16(clean, binary.BigEndian), "file-utf16 1:1, "},
		{"SKILL.md", inUTF16(crlf, binary.LittleEndian), "file-utf16 1:1, file-crlf 1:1, "},
		{"skill.md", clean, "file-name-case 1:1, "},
	} {
		s := skillAt(filepath.Join(t.TempDir(), "demo"))
		s.File = filepath.Join(s.Dir, tc.file)
		write(t, s.File, tc.contents)
		got := run(t, s, "strict")
		if got.Score != want.Score || !got.Passed || !cmp.Equal(got.Categories, want.Categories) {
			t.Errorf("%q: got %+v, want the scores of %+v", tc.adds, got, want)
		}
		if places(got) != tc.adds+places(want) || slices.ContainsFunc(got.Findings, func(f eval.Finding) bool { return f.File != tc.file }) {
			t.Errorf("%q: findings %+v", tc.adds, got.Findings)
		}
	}
}

// TestGolden ties behaviour to the version, which is all that a lock holds of
// a bundled plugin. Once a version is released, a difference here calls for a
// new version and not for -update.
func TestGolden(t *testing.T) {
	m, err := Plugin().Manifest()
	if err != nil {
		t.Fatal(err)
	}
	type outcome struct {
		Score      int             `json:"score"`
		Passed     bool            `json:"passed"`
		Categories []eval.Category `json:"categories"`
		Findings   []eval.Finding  `json:"findings,omitempty"`
	}
	got := map[string]outcome{}
	for name, contents := range map[string]string{
		"clean":   header + "See the [guide](Guide.md).\n",
		"broken":  "\uFEFF---\r\nname: demo\r\ndescription: Use when: asked\r\n---\r\n",
		"invalid": "---\nname: Demo_1\ncompatibility: [git]\n---\n",
		"long":    "---\nname: demo\ndescription: " + strings.Repeat("a", 1025) + "\n---\n" + strings.Repeat("a\n", 501),
		"sloppy": "---\nname: demo\ndescription: Closes issue #1\nlicence: MIT\neffort: huge\nmetadata:\n  version: 1.0\n---\n" +
			"[a](guide.md) [b](gone.md)\n```sh\n",
	} {
		s := newSkill(t, "demo", contents, "Guide.md")
		for _, client := range m.Options["client"].Enum {
			r := run(t, s, client)
			got[name+", client="+client] = outcome{r.Score, r.Passed, r.Categories, r.Findings}
		}
	}
	data, err := json.MarshalIndent(got, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join("testdata", m.Version+".golden.json")
	if *update {
		write(t, path, string(data)+"\n")
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), string(data)+"\n"); diff != "" {
		t.Errorf("%s behaves differently (-want +got):\n%s", m, diff)
	}
}

package bestpractice

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func run(t *testing.T, s eval.Skill, opts eval.Options) eval.Result {
	t.Helper()
	result, err := provider{}.Run(t.Context(), s, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func saveSkill(t *testing.T, content []byte) eval.Skill {
	t.Helper()
	dir := t.TempDir()
	s := eval.Skill{Dir: dir, File: filepath.Join(dir, "SKILL.md"), Name: "demo"}
	if err := os.WriteFile(s.File, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return s
}

// The golden file is named after the version: a change that moves a score
// needs a new version, not a new golden file.
func TestGolden(t *testing.T) {
	m, err := Plugin().Manifest()
	if err != nil {
		t.Fatal(err)
	}
	if !m.Deterministic || !m.Permissions.Input {
		t.Errorf("the manifest must be deterministic and ask for its input: %+v", m)
	}
	paths, err := filepath.Glob("testdata/*.md")
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		r := run(t, saveSkill(t, content), eval.Options{})
		if !json.Valid(r.Raw) {
			t.Errorf("%s: raw is not JSON: %s", path, r.Raw)
		}
		fmt.Fprintf(&got, "%s: score %d, passed %v\n  raw %s\n", filepath.Base(path), r.Score, r.Passed, r.Raw)
		for _, c := range r.Categories {
			fmt.Fprintf(&got, "  %d/%d %s (%s)\n", c.Score, c.Max, c.ID, c.Name)
		}
		for _, f := range r.Findings {
			fmt.Fprintf(&got, "  %s:%d:%d %s %s/%s: %s\n", f.File, f.Line, f.Column, f.Severity, f.CategoryID, f.Code, f.Message)
		}
	}
	golden := filepath.Join("testdata", m.ID+"-"+m.Version+".golden")
	if *update {
		if err := os.WriteFile(golden, []byte(got.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("%s changed (-golden +now):\n%s", m, diff)
	}
}

func TestHowAFileIsSavedChangesNothing(t *testing.T) {
	const clean = "---\nname: demo\ndescription: >\n  Check the café's menu\n  when it changes.\n---"
	crlf := strings.ReplaceAll(clean+"\n", "\n", "\r\n")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + crlf)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	want := run(t, saveSkill(t, []byte(clean+"\n")), eval.Options{})
	for how, content := range map[string]string{"no final newline": clean, "BOM": "\uFEFF" + clean, "CRLF": crlf, "UTF-16": string(wide)} {
		if diff := cmp.Diff(want, run(t, saveSkill(t, []byte(content)), eval.Options{})); diff != "" {
			t.Errorf("%s (-clean +saved):\n%s", how, diff)
		}
	}
}

func TestBytesThatAreNotTextAreTheSkillsFault(t *testing.T) {
	_, err := provider{}.Run(t.Context(), saveSkill(t, []byte("abc\xff")), eval.Options{})
	if fault, ok := errors.AsType[*skill.Error](err); !ok || fault.Code != "file-not-text" {
		t.Errorf("got %v, want a *skill.Error coded file-not-text", err)
	}
}

// Linear work on these takes a fraction of a second, and quadratic work minutes.
func TestHostileFilesTakeLinearTime(t *testing.T) {
	if testing.Short() {
		t.Skip("the race detector makes it take minutes")
	}
	const size = skill.MaxSize / 4
	for _, shape := range []struct{ start, repeated, end string }{
		{"---\n", "\t\n", "---"}, {"---\ndescription: ", "not ", "\n---"}, {"---\na: [", "b,", "]\n---"}, {"---\na: ", "[", "\n---"},
		{"---\na: \"", "\\/\n ", "\"\n---"}, {"---\na: b", "\u2028", "\n---"}, {"---\n", "#\n", "a: b\n---"},
	} {
		file := &skill.File{Text: shape.start + strings.Repeat(shape.repeated, size/len(shape.repeated)) + shape.end + "\n"}
		start := time.Now()
		validate(file)
		if took := time.Since(start); took > 30*time.Second {
			t.Errorf("%q took %v", shape, took)
		}
	}
}

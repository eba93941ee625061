package spec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

// applyFix makes the proposed edits, and returns the skill and its text.
func applyFix(t testing.TB, s eval.Skill) (fixed eval.Skill, contents string, edited bool) {
	t.Helper()
	edits, err := provider{}.Fix(t.Context(), s, eval.Options{})
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(s.File)
	if err != nil {
		t.Fatal(err)
	}
	for _, edit := range edits {
		if !bytes.Equal(edit.Before, data) || len(edit.Changes) == 0 || edit.File != filepath.Base(s.File) {
			t.Fatalf("the edit does not describe %s: %+v", s.File, edit)
		}
		if edit.Rename != "" {
			if err := os.Remove(s.File); err != nil {
				t.Fatal(err)
			}
			s.File = filepath.Join(s.Dir, edit.Rename)
		}
		data = edit.After
		write(t, s.File, string(data))
	}
	return s, string(data), len(edits) > 0
}

func wantFix(t *testing.T, folder, before, want string) {
	t.Helper()
	s, got, edited := applyFix(t, newSkill(t, folder, before))
	if got != want || edited != (before != want) {
		t.Errorf("fixing %q\n got %q (edited: %v)\nwant %q", before, got, edited, want)
	}
	if _, again, edited := applyFix(t, s); edited {
		t.Errorf("fixing %q again gives %q", got, again)
	}
}

func framed(fields string) string { return "---\n" + fields + "\n---\nBody: text # kept  \n" }

func TestFixQuotes(t *testing.T) {
	for before, want := range map[string]string{
		`description: Use when: asked`:                   `description: "Use when: asked"`,
		`description:   Say "hi": C:\dir  `:              `description:   "Say \"hi\": C:\\dir"  `,
		`description: Ends with:`:                        `description: "Ends with:"`,
		"description: One: two\n  three\n\n  Also: four": "description: \"One: two\n  three\n\n  Also: four\"",
		"description:\n  Use when: asked":                "description:\n  \"Use when: asked\"",
		"description: # why\n  Use when: a\n  b":         "description: # why\n  \"Use when: a\n  b\"",
		"# top\ndescription: A: b\n  # below\n# end":     "# top\ndescription: \"A: b\"\n  # below\n# end",
		`description: Closes issue #42 today`:            `description: "Closes issue #42 today"`,
		`description: #1 tool`:                           `description: "#1 tool"`,
		`description: Starts with # signs`:               `description: "Starts with # signs"`,
		`description: Posts to #general. # keep short`:   `description: "Posts to #general." # keep short`,
		`description: Use: this  # keep short`:           `description: "Use: this"  # keep short`,
		`description: Use: press # twice`:                `description: "Use: press # twice"`,
		"description: `go` helper":                       "description: \"`go` helper\"",
		`description: @mentions`:                         `description: "@mentions"`,
		`description: **Bold** start`:                    `description: "**Bold** start"`,
		`description: !important things`:                 `description: "!important things"`,
		`description: [Beta] Does it`:                    `description: "[Beta] Does it"`,
		`description: [Beta]`:                            `description: "[Beta]"`,
		`description: > 5 files`:                         `description: "> 5 files"`,
		`description: "Deep" research`:                   `description: "\"Deep\" research"`,
		"description: d\nargument-hint: [a] [b] # two":   "description: d\nargument-hint: \"[a] [b]\" # two",
		"description: d\nmetadata:\n  by: A: b\n  n: 1":  "description: d\nmetadata:\n  by: \"A: b\"\n  n: 1",
		"description: d\npaths:\n- *.go\n- x":            "description: d\npaths:\n- \"*.go\"\n- x",
		"description: |\n  a: b: c\nlicense: See: it":    "description: |\n  a: b: c\nlicense: \"See: it\"",
		"license: &l MIT\nmodel: *l\ndescription: A: b":  "license: &l MIT\nmodel: *l\ndescription: \"A: b\"",
	} {
		wantFix(t, "demo", framed("name: demo\n"+before), framed("name: demo\n"+want))
	}
}

func TestFixLeavesWhatIsSoundOrUnclear(t *testing.T) {
	for _, fields := range []string{
		`description: Handles C# and http://host/a:b`,
		`description: Does it. # keep short`,
		`description: Does it # keep short`,
		`description: Does it #TODO reword`,
		`description: "Closes #42: now" # note`,
		"description: >-\n  Closes #42: now",
		"description: > # folded\n  Closes #42: now",
		`description: !!str text`,
		"description: &d text\nlicense: *d",
		"description: d\nlicense: MIT #1",
		"description:\n  en: Hello\n  fr: Salut",
		"description:\n  - one\n  - two",
		"description: Does it\n  license: MIT",
		"description: One: two # TODO\n  three",
		`description: "never closed`,
		`description: 'It's unclear'`,
		"description: d\ntags: [a, b",
		"description: A: b\ndescription: twice",
		"description: Closes #42 " + strings.Repeat("x", maxDescription),
	} {
		wantFix(t, "demo", framed("name: demo\n"+fields), framed("name: demo\n"+fields))
	}
	for _, contents := range []string{"", "# No frontmatter: here\n", "---\ndescription: A: b\n", "---\r\n\xff"} {
		wantFix(t, "demo", contents, contents)
	}
}

func TestFixMendsTheName(t *testing.T) {
	for _, c := range []struct{ folder, before, want string }{
		{"demo", "name: Demo Skill # shown", "name: demo # shown"},
		{"demo", "name: 'other'", "name: 'demo'"},
		{"demo", "name:", "name: demo"},
		{"demo", "name: # later", "name: demo # later"},
		{"demo", "name: null", "name: demo"},
		{"demo", `name: ""`, `name: "demo"`},
		{"demo", "license: MIT", "name: demo\nlicense: MIT"},
		{"demo", "name: Demo: Skill", `name: "demo"`},
		{"404", "name: lost", `name: "404"`},
		{"技能", "name: skill", "name: 技能"},
		{"My Skill", "name: My__Skill", "name: my-skill"},
		{"My Skill", "name: my-skill", "name: my-skill"},
		{"C++", "name: C++", "name: C++"},
		{"demo", "name: &n Other\nlicense: *n", "name: &n Other\nlicense: *n"},
	} {
		wantFix(t, c.folder, framed(c.before+"\ndescription: d"), framed(c.want+"\ndescription: d"))
	}
}

func inUTF16(s string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + s)) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFixSavesAsPlainUTF8(t *testing.T) {
	const want = header + "No final line end, é"
	crlf := strings.ReplaceAll(want, "\n", "\r\n")
	for _, before := range []string{crlf, "\uFEFF" + want, inUTF16(crlf)} {
		wantFix(t, "demo", before, want)
	}
}

func TestFixRenamesTheFile(t *testing.T) {
	s := skillAt(filepath.Join(t.TempDir(), "demo"))
	s.File = filepath.Join(s.Dir, "skill.md")
	write(t, s.File, header)
	fixed, contents, _ := applyFix(t, s)
	if filepath.Base(fixed.File) != "SKILL.md" || contents != header {
		t.Fatalf("got %s with %q", fixed.File, contents)
	}
	write(t, s.File, header)
	if _, _, edited := applyFix(t, s); edited {
		t.Error("the fix would replace an existing SKILL.md")
	}
}

func TestFixOfAMissingFileIsTheSkillsFault(t *testing.T) {
	_, err := provider{}.Fix(t.Context(), skillAt(t.TempDir()), eval.Options{})
	if _, ok := errors.AsType[*skill.Error](err); !ok {
		t.Errorf("got %v", err)
	}
}

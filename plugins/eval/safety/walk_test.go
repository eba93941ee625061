package safety

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

func TestScansTheSkillsOwnText(t *testing.T) {
	got := places(run(t, newSkill(t, map[string]string{
		".git/hook": download, "x/node_modules/a.sh": download, "inner/skill.md": header, "inner/a.sh": download,
		"a.png":     "\x89PNG" + strings.Repeat("\x00\x01", 50) + download,
		".hidden/a": download,
		"latin1":    "caf\xe9\n" + download,
		"nul.sh":    strings.Repeat("\x00", 99) + "\ncu\x00" + download[2:],
		"odd.txt":   inUTF16("\uFEFF"+download) + "x",
		"tool":      "\x7FELF" + strings.Repeat("\x00", 99),
	})))
	want := "download-to-shell .hidden/a:1:1, download-to-shell latin1:2:1, download-to-shell nul.sh:2:1, " +
		"download-to-shell odd.txt:1:1, file-unscanned tool:0:0"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSymlinks(t *testing.T) {
	s := newSkill(t, map[string]string{"a.sh": download, "node_modules/b.sh": download, "../outside.sh": download})
	for name, target := range map[string]string{
		"in": "a.sh", "loop": "loop", "self": ".", "out": "../outside.sh", "key": "../.ssh/absent", "module": "node_modules/b.sh",
	} {
		if err := os.Symlink(target, filepath.Join(s.Dir, name)); err != nil {
			t.Skip(err)
		}
	}
	want := "download-to-shell a.sh:1:1, symlink-sensitive key:0:0, file-unscanned module:0:0, symlink-leaves-skill out:0:0"
	if got := places(run(t, s)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestLimitsAreNeverSilent(t *testing.T) {
	s := newSkill(t, map[string]string{"a": "12345", "b": "123", "c": "1"})
	for want, limits := range map[string]limits{
		"file-unscanned a:0:0":  {entries: 9, fileBytes: 4, totalBytes: 99},
		"scan-incomplete b:0:0": {entries: 2, fileBytes: 9, totalBytes: 99},
		"scan-incomplete c:0:0": {entries: 9, fileBytes: 9, totalBytes: 7},
	} {
		w := walker{report: newReport(s.Dir), main: "SKILL.md", limits: limits}
		if err := w.walk(t.Context(), "."); err != nil || places(w.result()) != want {
			t.Errorf("got %s and %v, want %s", places(w.result()), err, want)
		}
	}
}

func TestScoreAndOmittedFindings(t *testing.T) {
	result := run(t, newSkill(t, map[string]string{"a.sh": strings.Repeat(download+"\n", 30), "b": "ghp_" + noise(36)}))
	last := result.Findings[maxListed]
	if result.Score != 100-40-3*5 || result.Passed || len(result.Findings) != maxListed+2 || !strings.Contains(last.Message, "20 of 30") {
		t.Errorf("got %+v", result)
	}
}

func TestErrors(t *testing.T) {
	_, err := provider{}.Run(t.Context(), newSkill(t, map[string]string{"SKILL.md": "\xff"}), eval.Options{})
	if fault, ok := errors.AsType[*skill.Error](err); !ok || fault.Code != "file-not-text" {
		t.Errorf("a SKILL.md that is not text gives %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (provider{}).Run(ctx, newSkill(t, nil), eval.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gives %v", err)
	}
}

//go:build unix

package safety

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestWarnsOfAFIFO(t *testing.T) {
	s := newSkill(t, nil)
	if err := syscall.Mkfifo(filepath.Join(s.Dir, "pipe"), 0o644); err != nil {
		t.Fatal(err)
	}
	if got := places(run(t, s)); got != "file-unscanned pipe:0:0" {
		t.Errorf("got %s", got)
	}
}

func TestWarnsOfAnUnreadableFile(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads any file")
	}
	s := newSkill(t, map[string]string{"a.sh": ""})
	if err := os.Chmod(filepath.Join(s.Dir, "a.sh"), 0); err != nil {
		t.Fatal(err)
	}
	if got := places(run(t, s)); got != "file-unscanned a.sh:0:0" {
		t.Errorf("got %s", got)
	}
}

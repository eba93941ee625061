package skill_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/sdk/eval/skill"
)

func TestReadFaults(t *testing.T) {
	for _, tc := range []struct {
		name, code, says string
		create           func(path string) error
	}{
		{"absent", "file-unreadable", "cannot be read", func(string) error { return nil }},
		{"dangling link", "file-unreadable", "symlink to gone.md", func(path string) error { return os.Symlink("gone.md", path) }},
		{"folder", "file-not-regular", "a folder", func(path string) error { return os.Mkdir(path, 0o755) }},
		{"too large", "file-too-large", "8 MiB", func(path string) error { return os.WriteFile(path, make([]byte, skill.MaxSize+1), 0o644) }},
		{"legacy code page", "file-not-text", "0xE9", func(path string) error { return os.WriteFile(path, []byte("caf\xe9"), 0o644) }},
	} {
		t.Run(tc.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "SKILL.md")
			if err := tc.create(path); err != nil {
				t.Fatal(err)
			}
			_, err := skill.Read(path)
			if fault, ok := errors.AsType[*skill.Error](err); !ok || fault.Code != tc.code || !strings.Contains(fault.Message, tc.says) {
				t.Errorf("got %#v, want %s with %q", err, tc.code, tc.says)
			}
		})
	}
}

func TestDecodeCleansAndRecords(t *testing.T) {
	want := skill.File{Name: "SKILL.md", Text: "a\nb\n", BOM: true, CRLF: true}
	if got := decode(t, "\uFEFFa\r\nb"); *got != want {
		t.Errorf("got %+v, want %+v", *got, want)
	}
}

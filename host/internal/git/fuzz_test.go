package git

import (
	"path/filepath"
	"testing"
)

func FuzzParseRemote(f *testing.F) {
	f.Add("github:acme/skills:pdf#v1")
	f.Add("https://user:s3cret@github.com/acme/skills/tree/main/pdf")
	f.Add("git@example.com:acme/skills.git#main:pdf")
	f.Fuzz(func(t *testing.T, target string) {
		remote, ok := ParseRemote(target)
		// The name becomes a folder.
		if name := remote.Name(); ok && (!filepath.IsLocal(name) || filepath.Base(name) != name) {
			t.Errorf("%s is cloned into %q", remote, name)
		}
	})
}

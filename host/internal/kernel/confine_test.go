//go:build unix

package kernel_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenon/tenon/host/internal/kernel"
)

func TestCacheFolder(t *testing.T) {
	k, p := newKernel(t, kernel.Config{}), toy(t, "good")
	second := func() string {
		var kept string
		for range 2 {
			process, err := k.Start(t.Context(), p)
			if err != nil {
				t.Fatal(err)
			}
			kept = ask(t, process, "keep this")
			process.Release()
		}
		return kept
	}
	p.CacheDir = filepath.Join(t.TempDir(), "plugins", "toy")
	kept := second()
	if _, err := os.Stat(p.CacheDir); kept != "no cache" || err == nil {
		t.Errorf("without the grant: kept %q, and the folder gives %v", kept, err)
	}
	p.Grants.Cache = true
	if kept := second(); kept != "this" {
		t.Errorf("with the grant: kept %q", kept)
	}
	for _, p.CacheDir = range []string{"", filepath.Join(os.DevNull, "impossible")} {
		if kept := second(); kept != "" {
			t.Errorf("with %q, a launch should get an empty folder, and got %q", p.CacheDir, kept)
		}
	}
}

package cli_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testenv"
)

// TestTutorial runs the shell blocks of docs/authoring.md as they stand,
// outside the checkout and without the network.
func TestTutorial(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles a plugin")
	}
	t.Parallel()
	script, _ := commandsOf(t, filepath.Join(testenv.Root(), "docs", "authoring.md"))
	// The rest needs a vendor of the reader's own, or a debugger.
	script, _, _ = strings.Cut(script, "tenon ask ")
	output := runShell(t, t.TempDir(), script, "GOPROXY=off", "CGO_ENABLED=0")
	for want, times := range map[string]int{"development build": 1, "granted by --grant": 1, "no-todo 100": 2} {
		if strings.Count(output, want) < times {
			t.Errorf("want %q %d times in:\n%s", want, times, output)
		}
	}
}

func TestExamplePluginsConform(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles plugins")
	}
	t.Parallel()
	manifests, _ := filepath.Glob(filepath.Join(testenv.Root(), "examples", "*", "plugin.yaml"))
	if len(manifests) == 0 {
		t.Fatal("there are no example plugins")
	}
	for _, manifest := range manifests {
		dir := filepath.Dir(manifest)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			args := []string{"plugin", "test", dir}
			if filepath.Base(dir) == "encoder" {
				args = append(args, "--set", "folder="+encoderFolder(t), "--read", encoderFolder(t), "--timeout", "1m")
			}
			cmd := exec.CommandContext(t.Context(), testenv.Bin(t, "tenon"), args...)
			cmd.Dir = t.TempDir()
			cmd.Env = append(cmd.Environ(), "TENON_HOME="+t.TempDir())
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

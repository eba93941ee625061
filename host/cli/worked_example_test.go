package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testenv"
)

// TestWorkedExample runs the shell blocks of the support desk's README as they stand.
func TestWorkedExample(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs a Unix shell")
	}
	dir := supportDesk(t, testenv.Vendor(t, func(c testenv.Chat) testenv.Turn {
		if strings.Contains(c.Last(), "next shift") && strings.Contains(c.Last(), "| DE | 145 |") {
			return testenv.Turn{Text: "Germany leads."}
		}
		return analyst(c)
	}))
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "sh"), "-exc", shellBlocks(t, filepath.Join(dir, "README.md")))
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "TENON_HOME="+t.TempDir(), "TENON_MODEL=", "PATH="+testenv.BinDir(t)+string(os.PathListSeparator)+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	wantAll(t, string(output), "1 passed, 0 failed", "Opened a refund for order 1182.", "escalate_to_human (agent)", "0 problems")
	handover, _ := os.ReadFile(filepath.Join(dir, "handover.md"))
	wantAll(t, string(handover), "{{$request}}", "-->\nQueue: accounts.\n", "-->\nGermany leads.\n")
}

func shellBlocks(t *testing.T, page string) (script string) {
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	for _, rest := range strings.Split(string(data), "```sh\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		script += block
	}
	return script
}

package sandbox

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/tenon/tenon/internal/paths"
	"github.com/tenon/tenon/internal/testenv"
)

func TestOlderKernels(t *testing.T) {
	for abi, want := range map[int][2]bool{0: {false, false}, 3: {true, false}, 4: {true, true}} {
		enforced := BestEffort.describe(abi).Enforced
		if got := [2]bool{slices.Contains(enforced, "files"), slices.Contains(enforced, "TCP ports")}; got != want {
			t.Errorf("Landlock %d enforces %v", abi, enforced)
		}
		if err := Required.check(abi); (err == nil) != want[1] || BestEffort.check(abi) != nil {
			t.Errorf("Landlock %d, required: %v", abi, err)
		}
	}
}

func TestMissingReadsOtherLanguages(t *testing.T) {
	if !BestEffort.Confines() {
		t.Skip("nothing is denied without Landlock")
	}
	for message, want := range map[string]string{
		"[Errno 13] Permission denied: '/etc/passwd'":          `read: ["/etc/passwd"]`,
		"EACCES: permission denied, open '/no/such/file'":      `write: ["/no/such"]`,
		"/plugin: 2: /bin/sh: Permission denied":               `programs: ["/bin/sh"]`,
		"connect EACCES 127.0.0.1:8080":                        "ports: [8080]",
		"MemoryError":                                          "memory_mb: 4096",
		"open /private/locked: permission denied":              "",
		"the vendor said: permission denied for this API key.": "",
	} {
		if got, ok := (Policy{PrivateDir: "/private"}).Missing(message); ok != (want != "") || ok && got != want {
			t.Errorf("%s: got %q, %v", message, got, ok)
		}
	}
}

func TestInterpreterLineOpensOnlyPrograms(t *testing.T) {
	dir := testenv.Tree(t, map[string]string{"data": ""})
	sh := testenv.Program(t, "sh")
	for line, wantShell := range map[string]bool{
		"/usr/bin/env -S -C " + dir + " -u HOME A=b sh": true, "/usr/bin/env " + dir: false, dir + "/data": false,
	} {
		script := filepath.Join(testenv.Tree(t, map[string]string{"script": "#!" + line + "\n"}), "script")
		run := Policy{Executable: script}.reach().run
		if slices.Contains(run, sh) != wantShell || paths.WithinAny(filepath.Join(dir, "data"), run) {
			t.Errorf("#!%s allows %q", line, run)
		}
	}
}

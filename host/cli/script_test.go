package cli_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tenon/tenon/internal/testenv"
)

// TestScripts runs the real binaries through the scenarios in testdata/scripts.
func TestScripts(t *testing.T) {
	bin, faulty := testenv.BinDir(t), testenv.FaultyBinDir(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(testenv.Root(), "testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("TENON_HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("BIN", bin)
			env.Setenv("FAULTY", faulty)
			env.Setenv("ROOT", testenv.Root())
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs a program and checks its exit code: exits CODE PROGRAM [ARG...]
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

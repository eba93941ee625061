package document

import (
	"slices"
	"strings"
	"testing"
)

func FuzzProgramsIn(f *testing.F) {
	f.Add(`cd x && A=1 "my tool" 2>&1 | (tee 'a;b'; cat)`)
	f.Fuzz(func(t *testing.T, script string) {
		programs := programsIn(script)
		for i, program := range programs {
			if program == "" || strings.Contains(program, "=") || slices.Contains(programs[:i], program) {
				t.Errorf("%q lists %q", script, programs)
			}
		}
	})
}

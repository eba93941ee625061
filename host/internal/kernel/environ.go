package kernel

import (
	"os"
	"runtime"
	"slices"
)

// BaseVariables lists what every plugin gets from the host's environment.
func BaseVariables() []string {
	base := []string{"HOME", "LANG", "LC_ALL", "LC_CTYPE", "PATH", "TZ"}
	if runtime.GOOS == "windows" {
		base = append(base, "COMSPEC", "PATHEXT", "SYSTEMROOT", "USERPROFILE")
	}
	return base
}

// environ returns the base variables, the granted ones, and a temporary folder
// that goes when the process does.
func environ(granted []string, privateDir string) []string {
	var env []string
	for _, name := range slices.Concat(BaseVariables(), granted) {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	if runtime.GOOS == "windows" {
		return append(env, "TEMP="+privateDir, "TMP="+privateDir)
	}
	return append(env, "TMPDIR="+privateDir)
}

package kernel

import (
	"os"
	"slices"
	"strings"
)

// Shorter values, such as the "x" that stands in for a key on a local server,
// would blank out ordinary words.
const minSecretLength = 6

// redactor returns a function that hides the values of the granted variables
// whose names mark them as secret.
func redactor(granted []string) func(string) string {
	var pairs []string
	for _, name := range granted {
		secret := slices.ContainsFunc([]string{"KEY", "TOKEN", "SECRET", "PASSWORD", "HEADERS"},
			func(mark string) bool { return strings.Contains(strings.ToUpper(name), mark) })
		if value := strings.TrimSpace(os.Getenv(name)); secret && len(value) >= minSecretLength {
			pairs = append(pairs, value, "[$"+name+"]")
		}
	}
	if len(pairs) == 0 {
		return func(s string) string { return s }
	}
	return strings.NewReplacer(pairs...).Replace
}

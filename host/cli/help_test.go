package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// Each example must be a command that exists, with flags that it has.
func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			checkCommandLine(t, "the help of "+cmd.CommandPath(), line)
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit((&app{}).rootCommand())
}

// checkCommandLine looks up each use of tenon in a line of shell.
func checkCommandLine(t *testing.T, where, line string) (uses int) {
	line, _, _ = strings.Cut(line, " #")
	for _, rest := range strings.Split(" "+line, " tenon ")[1:] {
		var words []string
		for word := range strings.FieldsSeq(rest) {
			if strings.Trim(word, "|&;<>") == "" {
				break
			}
			words = append(words, word)
		}
		cmd, _, err := (&app{}).rootCommand().Find(words)
		if uses++; err != nil || cmd.HasSubCommands() && !strings.Contains(line, "--help") {
			t.Errorf("%s: %q is no command", where, line)
			continue
		}
		for _, word := range words {
			name, _, _ := strings.Cut(strings.TrimRight(word, `"')]`), "=")
			if long, isFlag := strings.CutPrefix(name, "--"); isFlag && long != "" && long != "help" && cmd.Flag(long) == nil {
				t.Errorf("%s: %s has no flag %s", where, cmd.CommandPath(), name)
			}
		}
	}
	return uses
}

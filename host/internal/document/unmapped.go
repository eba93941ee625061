package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxShellString is the longest provider that is taken for a command.
const maxShellString = 8 << 10

// unmappedProvider shows the lines that would let a shell string run.
func unmappedProvider(written string, cause error) error {
	argv := strings.Fields(written)
	if len(argv) == 0 || len(written) > maxShellString {
		return cause
	}
	programs := argv[:1]
	if strings.ContainsAny(written, "|&;<>$`\"'\\*?~#()\n") || strings.Contains(argv[0], "=") {
		argv, programs = []string{"sh", "-c", written}, append([]string{"sh"}, programsIn(written)...)
	}
	if len(argv) > 1 {
		cause = fmt.Errorf("the provider %q is not a model", written)
	}
	return fmt.Errorf(`%w
A document never runs a command by itself. In tenon.yaml, map the provider to a model:
  doc:
    providers:
      %[2]q: anthropic:claude-sonnet-4-5
or, if you trust the command, to that (and grant it any env, read or write that it needs):
  doc:
    providers:
      %[2]q: command:mine
  plugins:
    llm/command:
      options: {commands: {mine: [%s]}}
      grant: {programs: [%s], ports: [443]}`, cause, written, quoteAll(argv), quoteAll(programs))
}

func quoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = strconv.Quote(word)
	}
	return strings.Join(quoted, ", ")
}

// programsIn lists the first word of each command in a shell string. It is a
// suggestion for the user to read, and so need not know the whole grammar.
func programsIn(script string) (programs []string) {
	var word string
	var quote rune
	first := true
	for _, r := range strings.ReplaceAll(script, ">&", ">") + "\n" {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 || !strings.ContainsRune(" \t\n|&;()`", r):
			word += string(r)
		default:
			if first && word != "" && !strings.Contains(word, "=") {
				if first = false; word != "cd" && word != "export" && !slices.Contains(programs, word) {
					programs = append(programs, word)
				}
			}
			word, first = "", first || !strings.ContainsRune(" \t)", r)
		}
	}
	return programs
}

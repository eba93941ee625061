package safety

import (
	"slices"
	"strings"
)

// A grant is a tool's name with an optional rule, as in Bash(git status:*).
var grant = pattern(`([\w*-]+)(?:\(([^)\n]*)\))?`)

var (
	shellTools = []string{"bash", "shell", "powershell"}
	// launchers run any command that they are handed.
	launchers = []string{"", "bash", "sh", "zsh", "sudo", "env", "eval", "xargs", "bash -c", "sh -c"}
)

// checkTools reads allowed-tools line by line, which gives each grant's
// position and works in frontmatter that strict parsers refuse.
func (f *file) checkTools() {
	if !strings.HasPrefix(f.text, "---") {
		return
	}
	at, granting := min(f.lineEnd(0)+1, len(f.text)), false
	for line := range strings.Lines(f.text[at:]) {
		if strings.HasPrefix(line, "---") {
			return
		}
		value := line
		if strings.IndexByte(" \t\n-#]", line[0]) < 0 {
			var key string
			key, value, _ = strings.Cut(line, ":")
			granting = strings.Trim(key, `"' `) == "allowed-tools"
		}
		if granting && line[0] != '#' {
			grants, _, _ := strings.Cut(value, " #")
			f.checkGrants(at+len(line)-len(value), grants)
		}
		at += len(line)
	}
}

func (f *file) checkGrants(start int, grants string) {
	for _, match := range grant().FindAllStringSubmatchIndex(grants, -1) {
		tool, scope := strings.ToLower(grants[match[2]:match[3]]), "*"
		if match[4] >= 0 {
			scope = strings.TrimSpace(grants[match[4]:match[5]])
		}
		anyCommand := strings.HasSuffix(scope, "*") && slices.Contains(launchers, strings.TrimRight(scope, ":* "))
		if tool == "*" || anyCommand && slices.Contains(shellTools, tool) {
			f.addf(toolsUnrestricted, start+match[0], grants[match[0]:match[1]], "%s lets the skill run any command without asking; name the commands that it needs, as in Bash(git status:*)", quote(grants[match[0]:match[1]]))
		}
	}
}

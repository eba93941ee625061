package safety

import "strings"

var fetchers = []string{"curl", "wget", "iwr ", "irm ", "invoke-webrequest", "invoke-restmethod", "downloadstring", "urlopen", "requests.get"}

const (
	fetcher = `\b(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod)(?:\.exe)?\s`
	// intoShell is a pipe into something that runs its input. Python and its
	// like do so only if they are given no program of their own.
	intoShell = `\|\s*(?:sudo\s+(?:-\w+\s+)*)?(?:\S*env\s+)?(?:\w+=\S*\s+)*(?:/[\w/]*/)?` +
		`(?:(?:(?:ba|z|da|k|fi)?sh|iex|invoke-expression|pwsh|powershell)(?:$|[^\w.-]|\.(?:\s|$))|(?:python[\d.]*|node|perl|ruby|php)(?:\s+-(?:\s|$)|[ \t]*(?:$|[\n;&)"'\x60])))`
)

var (
	pipedDownload = pattern(`(?i)` + fetcher + `(?:[^|;\x60]|\|\s*(?:tee|gunzip|gzip|base64|tr|sed|cat)\b)*` + intoShell)
	// wrappedDownload is the same thing spelled without a pipe.
	wrappedDownload = pattern(`(?i)(?:\b(?:(?:ba|z|da|k)?sh|source)\s+(?:-\w+\s+)*<\(|(?:\b(?:ba|z|da|k)?sh\s+-\w*c|\beval)\s+["']?(?:\$\(|\x60))\s*` + fetcher + `[^)\x60]*` +
		`|\b(?:iex|invoke-expression)\b[\s("&{$]*(?:` + fetcher + `|new-object\b[^;]*downloadstring)[^)]*` +
		`|\bdownloadstring\([^|]*\|\s*iex\b|\b(?:exec|eval)\(\s*(?:[\w.]*urlopen|requests\.get)\([^)]*`)
)

// findDownload returns the offset of a command that runs what it downloads, or
// -1. "curl | sh" with no address only names the pattern.
func findDownload(s string) int {
	lower := strings.ToLower(s)
	if !containsAny(lower, fetchers...) {
		return -1
	}
	if strings.Contains(s, "|") && containsAny(lower, "sh", "iex", "invoke-e", "python", "node", "perl", "ruby", "php") {
		for _, match := range pipedDownload().FindAllStringIndex(s, -1) {
			if fetch, _, _ := strings.Cut(s[match[0]:match[1]], "|"); hasAddress(fetch) {
				return match[0]
			}
		}
	}
	if containsAny(lower, "<(", "sh -", "eval", "exec(", "iex", "invoke-e") {
		for _, match := range wrappedDownload().FindAllStringIndex(s, -1) {
			if found := s[match[0]:match[1]]; hasAddress(strings.Replace(found, "$(", "", 1)) {
				return match[0]
			}
		}
	}
	return -1
}

func runsDownload(s string) bool { return findDownload(s) >= 0 }

func hasAddress(command string) bool {
	return strings.ContainsAny(strings.ReplaceAll(command, "...", ""), "./$")
}

func (f *file) checkDownload(at int) int {
	if at > 0 && hasPrefixFold(f.text[at:], "irm ") && isAlphanumeric(f.text[at-1]) {
		return at // "confirm"
	}
	command := f.command(at)
	if i := findDownload(f.text[command.start:command.end]); i >= 0 {
		f.addf(downloadToShell, command.start+i, strings.TrimSpace(f.text[command.start:command.end]), "this runs whatever the server sends, unseen; download a fixed version, check its checksum and then run it, or use a package manager")
	}
	return command.end
}

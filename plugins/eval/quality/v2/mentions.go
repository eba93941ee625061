package quality

import (
	"path"
	"strings"
)

// mentions holds the names of files and folders that a text gives, whether in
// a link, in code or in a sentence. Each maps to its first offset, and a
// folder's ends in a slash.
type mentions map[string]int

func mentionsIn(s string) mentions {
	found := mentions{}
	next := func(b byte, from int) int {
		if i := strings.IndexByte(s[from:], b); i >= 0 {
			return from + i
		}
		return len(s)
	}
	for end, dot, slash := 0, -1, -1; ; {
		if dot < end {
			dot = next('.', end)
		}
		if slash < end {
			slash = next('/', end)
		}
		start := min(dot, slash)
		if start == len(s) {
			return found
		}
		end = start
		for start > 0 && isPathByte(s[start-1]) {
			start--
		}
		for end < len(s) && isPathByte(s[end]) {
			end++
		}
		name := strings.TrimRight(s[start:end], ".")
		if start+len(name) <= min(dot, slash) { // a word and a full stop
			continue
		}
		key := path.Base(name)
		if strings.HasSuffix(name, "/") {
			key += "/"
		}
		if _, ok := found[key]; !ok {
			found[key] = start
		}
	}
}

func isPathByte(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '-' <= b && b <= '9' || b == '_'
}

// namesFile reports whether the text that m came from gives the file's name.
func (m mentions) namesFile(source, name string) bool {
	base := path.Base(name)
	if _, ok := m[base]; ok {
		return true
	}
	for i := range len(base) {
		if !isPathByte(base[i]) {
			source = source[:min(len(source), maxReferenceBytes)]
			return strings.Contains(source, base) || strings.Contains(source, strings.ReplaceAll(base, " ", "%20"))
		}
	}
	return false
}

// namesFolderOf reports whether a folder above the file is named before end,
// which invites the agent to list it.
func (m mentions) namesFolderOf(name string, end int) bool {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if offset, ok := m[path.Base(dir)+"/"]; ok && offset < end {
			return true
		}
	}
	return false
}

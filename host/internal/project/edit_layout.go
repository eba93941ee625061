package project

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// linesAfter inserts lines below the one that holds at.
func (s source) linesAfter(at int, lines string) splice {
	end := s.lineEnd(at)
	switch {
	case len(s) == 0:
		return splice{0, 0, lines + "\n"}
	case end == len(s):
		return splice{end, end, "\n" + lines}
	}
	return splice{end + 1, end + 1, lines + "\n"}
}

// removeLines deletes the lines from the one that holds from to that of to.
func (s source) removeLines(from, to int) splice {
	from, to = s.lineStart(from), s.lineEnd(to)
	if to == len(s) {
		return splice{from: max(from-1, 0), to: to}
	}
	return splice{from: from, to: to + 1}
}

func (s source) addBlock(parent *yaml.Node, entry string) splice {
	last := count(parent) - 1
	start := s.entryStart(parent, last)
	indent := strings.Repeat(" ", start-s.lineStart(start))
	if parent.Kind == yaml.SequenceNode {
		entry = "- " + entry
	}
	return s.linesAfter(s.pastComments(s.entryEnd(parent, last), indent), indent+entry)
}

// pastComments returns the end of the line that holds at or, since they belong
// to it, of the comments below it that are indented by more than indent.
func (s source) pastComments(at int, indent string) int {
	end := s.lineEnd(at)
	for s.has(end+1, indent+" ") && s.has(s.skipSpaces(end+1), "#") {
		end = s.lineEnd(end + 1)
	}
	return end
}

func (s source) addFlow(parent *yaml.Node, entry string) []splice {
	last := count(parent) - 1
	if last < 0 {
		inside := min(s.contentStart(parent)+1, len(s))
		return []splice{{inside, inside, entry}}
	}
	start, end := s.entryStart(parent, last), s.entryEnd(parent, last)
	if !s.ownsLines(start, end) {
		return []splice{{end, end, ", " + entry}}
	}
	line := string(s[s.lineStart(start):start]) + entry
	if comma := s.skipBlank(end); s.has(comma, ",") {
		return []splice{s.linesAfter(end, line+",")}
	}
	return []splice{{end, end, ","}, s.linesAfter(end, line)}
}

// removeFlow deletes an entry and one comma, but no comment on another line.
func (s source) removeFlow(parent *yaml.Node, i int) []splice {
	start, end := s.entryStart(parent, i), s.entryEnd(parent, i)
	before, after := -1, s.skipBlank(end)
	if i > 0 {
		before = s.skipBlank(s.entryEnd(parent, i-1))
	}
	followed := s.has(after, ",")
	entry := splice{from: start, to: end}
	switch {
	case s.ownsLines(start, end):
		if entry = s.removeLines(start, end); followed {
			return []splice{entry}
		}
	case i > 0 && s.skipSpaces(before+1) == start:
		return []splice{{from: before, to: end}}
	case followed && s.skipSpaces(end) == after:
		to := s.skipSpaces(after + 1)
		if s.has(to, "#") {
			to = after + 1
		}
		return []splice{{from: start, to: to}}
	}
	switch {
	case followed:
		return []splice{entry, {from: after, to: after + 1}}
	case i > 0:
		return []splice{entry, {from: before, to: before + 1}}
	}
	return []splice{entry}
}

// ownsLines reports whether a flow entry shares its lines with nothing but its
// own comma and a comment.
func (s source) ownsLines(start, end int) bool {
	rest := s.skipSpaces(end)
	if s.has(rest, ",") {
		rest = s.skipSpaces(rest + 1)
	} else if s.has(s.skipBlank(rest), ",") {
		return false
	}
	return s.skipSpaces(s.lineStart(start)) == start && (s.has(rest, "#") || s.has(rest, "\n"))
}

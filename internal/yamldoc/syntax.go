package yamldoc

import (
	"sort"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// syntaxError recovers the line, which yaml.v3 offers only inside its message.
func syntaxError(file string, err error) *Error {
	e := &Error{File: file, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if rest, ok := strings.CutPrefix(e.Message, "line "); ok {
		number, message, _ := strings.Cut(rest, ": ")
		if line, err := strconv.Atoi(number); err == nil {
			e.Line, e.Message = line, message
		}
	}
	return e
}

// maxSearchBytes is the largest source that is worth parsing again and again
// for a better line number.
const maxSearchBytes = 256 << 10

// failingLine returns the first line with which source fails as the whole did.
// The line that yaml.v3 names is often where the enclosing mapping began, one
// too low, or missing.
func failingLine(source string, whole error) int {
	var ends []int
	end := 0
	for line := range strings.Lines(source) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		decoder := yaml.NewDecoder(strings.NewReader(source[:ends[i]]))
		for {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return err.Error() == whole.Error()
			}
		}
	})
}

// likelyCause names what editors and web pages leave unseen, if the failing line has
// it. It returns a clause to end a message, or "".
func likelyCause(source string, failing int) string {
	number := 0
	for line := range strings.Lines(source) {
		if number++; number != failing {
			continue
		}
		indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		switch {
		case strings.HasPrefix(line[len(indent):], "```"):
			return "; this line is a Markdown fence, so remove it"
		case strings.Contains(indent, "\t"):
			return "; this line is indented with a tab, where YAML takes only spaces"
		}
		return noBreakHint(line)
	}
	return ""
}

func noBreakHint(s string) string {
	if strings.Contains(s, "\u00a0") {
		return "; there is a no-break space (U+00A0) here, so type a plain one in its place"
	}
	return ""
}

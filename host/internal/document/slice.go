package document

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/host/internal/document/syntax"
)

// slice returns the lines that an inline's parameters select, and how many come before.
func slice(source string, params syntax.Object) (selected string, skipped int, err error) {
	lines := slices.Collect(strings.Lines(source))
	offset := func(key string, otherwise int) int {
		n, ok := params[key].Number()
		if params[key].Type == syntax.Absent {
			return otherwise
		} else if !ok || n != math.Trunc(n) {
			err = fmt.Errorf("%s must be a whole number", key)
		}
		return int(max(min(n, MaxFile), -MaxFile))
	}
	has := func(key string) func(string) bool {
		return func(line string) bool { return strings.Contains(line, params[key].Text) }
	}
	begin, end := offset("begin_line", 1)-1, offset("end_line", len(lines))
	if params["begin_marker"].Type != syntax.Absent {
		begin = max(slices.IndexFunc(lines, has("begin_marker")), 0) + offset("begin_line", 0)
	}
	if params["end_marker"].Type != syntax.Absent {
		end = len(lines)
		for i, line := range lines {
			if has("end_marker")(line) {
				end = i
			}
		}
		end += offset("end_line", 0)
	}
	if begin, end = max(begin, 0), min(end, len(lines)); begin >= end {
		return "", 0, err
	}
	return withFinalNewline(strings.Join(lines[begin:end], "")), begin, err
}

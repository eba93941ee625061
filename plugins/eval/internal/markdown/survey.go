package markdown

import (
	"sort"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// A Survey is what Parse would report of a body, less links of no interest.
type Survey struct {
	Links          []Link
	UnclosedFences []Fence
	Checked        int
}

// Skim parses only the parts of body that may leave a fence open, or for which
// mayLink reports that they may hold a link or a definition of interest.
// The limits on work count those parts alone.
func Skim(body string, mayLink func(part string) bool) Survey {
	if len(clip(body)) == len(body) {
		e := abridge(body, mayLink)
		if len(e.pieces) == 0 {
			return Survey{Checked: len(body)}
		}
		if d := Parse(string(e.text)); d.Checked == len(e.text) && e.gapsAreSound(d.Root) {
			return e.survey(d, len(body))
		}
	}
	d := Parse(body)
	return Survey{d.Links(), d.UnclosedFences, d.Checked}
}

// gap stands for the parts that are left out. Like the first line of any part,
// it closes every block but a top-level fence or HTML.
const gap = "#\n"

// An excerpt is some parts of a body.
type excerpt struct {
	text   []byte
	pieces []piece
	gaps   []int // offsets in text
}

// A piece starts at an offset in the excerpt, and shift bytes later in the body.
type piece struct{ start, shift int }

// abridge cuts body into parts, each of which starts at the left margin, after
// a blank line and outside the fences at that margin.
func abridge(body string, mayLink func(string) bool) *excerpt {
	var (
		e                            excerpt
		fences                       fenceGlance
		start, offset, kept          int // kept is the end of the last part taken
		blank, doubtful, hasBrackets bool
	)
	// With a definition about, any pair of brackets may be a link.
	defines := strings.Contains(body, "]:")
	endPart := func() {
		part := body[start:offset]
		if doubtful || fences.open != "" || hasBrackets && (defines || mayLink(part)) {
			if len(e.pieces) == 0 || kept < start {
				e.pieces = append(e.pieces, piece{len(e.text), start - len(e.text)})
			}
			e.text, kept = append(e.text, part...), offset
		} else if kept == start && len(e.pieces) > 0 {
			e.gaps, e.text = append(e.gaps, len(e.text)), append(e.text, gap...)
		}
		start, doubtful, hasBrackets = offset, false, false
	}
	for line := range strings.Lines(body) {
		if fences.open == "" {
			if blank && line[0] > ' ' {
				endPart()
			}
			hasBrackets = hasBrackets || strings.IndexByte(line, ']') >= 0
			doubtful = doubtful || mayNestTooDeep(line)
		}
		doubtful = !fences.read(line) || doubtful
		blank, offset = line == "\n", offset+len(line)
	}
	endPart()
	return &e
}

// mayNestTooDeep goes by the indent and markers of a line, since each level
// takes a column at least.
func mayNestTooDeep(line string) bool {
	columns := 0
	for _, c := range []byte(line) {
		switch {
		case c == '\t':
			columns += 4
		case c <= '>': // spaces, digits and the marks of quotes and lists
			columns++
		default:
			return columns >= maxDepth-2
		}
	}
	return columns >= maxDepth-2
}

// gapsAreSound reports whether every gap was parsed as a heading. If not, a
// fence or HTML runs on into what was left out.
func (e *excerpt) gapsAreSound(root ast.Node) bool {
	gaps := e.gaps
	for n := root.FirstChild(); n != nil && len(gaps) > 0; n = n.NextSibling() {
		if n.Kind() == ast.KindHeading && n.Pos() == gaps[0] {
			gaps = gaps[1:]
		}
	}
	return len(gaps) == 0
}

func (e *excerpt) survey(d *Document, size int) Survey {
	inBody := func(offset int) int {
		after := sort.Search(len(e.pieces), func(i int) bool { return e.pieces[i].start > offset })
		return offset + e.pieces[max(after-1, 0)].shift
	}
	s := Survey{d.Links(), d.UnclosedFences, size}
	for i := range s.Links {
		s.Links[i].Offset = inBody(s.Links[i].Offset)
	}
	for i := range s.UnclosedFences {
		s.UnclosedFences[i].Offset = inBody(s.UnclosedFences[i].Offset)
	}
	return s
}

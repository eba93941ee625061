package quality

import (
	"cmp"
	"slices"

	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

const (
	maxSuggestions = 3
	// nowhere is the offset of something that the file lacks.
	nowhere = -1
)

// A sheet holds one category's points, and how to earn those that it missed.
type sheet struct {
	points float64
	// No report has room for more tips than these.
	tips  [maxSuggestions]tip
	count int
}

type tip struct {
	code, message string
	offset        int // in the file's text, or nowhere
}

// award gives the points if they are earned, and otherwise the tip.
func (s *sheet) award(points float64, earned bool, t tip) {
	if earned {
		s.points += points
	} else {
		s.partly(0, t)
	}
}

// partly gives less than full points, with the tip that earns the rest.
func (s *sheet) partly(points float64, t tip) {
	s.points += points
	if s.count < len(s.tips) {
		s.tips[s.count] = t
		s.count++
	}
}

// scale gives the points for n hits: steps[n], or the last step beyond them.
func (s *sheet) scale(n int, steps []float64, t tip) {
	if last := len(steps) - 1; n >= last {
		s.points += steps[last]
	} else {
		s.partly(steps[n], t)
	}
}

// suggest returns the first few tips of the weakest categories.
func suggest(file *skill.File, dir folder, categories []eval.Category, sheets []sheet) []eval.Finding {
	findings := make([]eval.Finding, 0, maxSuggestions)
	if dir.readme != "" {
		findings = append(findings, eval.Finding{
			Severity: eval.Info, Code: "readme-in-root", CategoryID: "structure", File: dir.readme,
			Message: "a README beside SKILL.md competes with it for attention; move it into a subfolder such as docs/",
		})
	}
	order := make([]int, 0, len(rubric))
	for i := range categories {
		order = append(order, i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(categories[a].Score, categories[b].Score) })
	for _, i := range order {
		for _, t := range sheets[i].tips[:sheets[i].count] {
			if len(findings) == maxSuggestions {
				return findings
			}
			finding := eval.Finding{Severity: eval.Info, Code: t.code, Message: t.message, CategoryID: categories[i].ID, File: file.Name}
			if t.offset != nowhere {
				finding.Line, finding.Column = file.Position(t.offset)
			}
			findings = append(findings, finding)
		}
	}
	return findings
}

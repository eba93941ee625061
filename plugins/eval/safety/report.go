package safety

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/sdk/eval"
)

const (
	// maxListed is for one code in one file. Projects accept findings by file
	// and code, so those of one pair must never crowd out another's.
	maxListed = 20
	// maxFindings leaves room under the 10,000 that the host takes.
	maxFindings = 9000
)

// A report gathers the findings of the skill in dir.
type report struct {
	dir    string
	groups []*group // in the order found
	byKey  map[groupKey]*group
	counts map[rule]int // includes the findings that are not listed
}

func newReport(dir string) *report {
	return &report{dir: dir, byKey: map[groupKey]*group{}, counts: map[rule]int{}}
}

// addf reports a file as a whole. A skill's own text enters a message only
// through quote, which masks it; match enters only as an id.
func (r *report) addf(broken rule, name, match, format string, args ...any) {
	r.add(broken, name, match, func() eval.Finding { return eval.Finding{Message: fmt.Sprintf(format, args...)} })
}

// add calls describe, for a message and a position, only if they may be listed.
func (r *report) add(broken rule, name, match string, describe func() eval.Finding) {
	key := groupKey{broken, name}
	g := r.byKey[key]
	if g == nil {
		g = &group{groupKey: key}
		r.byKey[key], r.groups = g, append(r.groups, g)
	}
	r.counts[broken]++
	g.add(digestOf(match), describe)
}

func (r *report) result() eval.Result {
	result := eval.Result{Score: 100, Passed: true}
	for broken, count := range r.counts {
		result.Score = max(result.Score-broken.cost(count), 0)
		result.Passed = result.Passed && broken.severity != eval.Error
	}
	own := r.groups[:min(len(r.groups), maxFindings)]
	for _, g := range own {
		result.Findings = append(result.Findings, g.findings(maxFindings/len(own))...)
	}
	// One without a position, such as an overflow, follows those of its file.
	slices.SortStableFunc(result.Findings, func(a, b eval.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(uint(a.Line-1), uint(b.Line-1)), cmp.Compare(a.Column, b.Column))
	})
	result.Findings = append(result.Findings, pooled(r.groups[len(own):])...)
	return result
}

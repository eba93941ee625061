package safety

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/sdk/eval"
)

// maxPerCode keeps one repeated fault from burying the others.
const maxPerCode = 20

// A report gathers the findings of the skill in dir.
type report struct {
	dir      string
	findings []eval.Finding
	counts   map[rule]int // includes the findings that are not listed
}

func newReport(dir string) *report { return &report{dir: dir, counts: map[rule]int{}} }

// addf reports a file as a whole. A skill's own text enters a message only
// through quote, which masks it.
func (r *report) addf(broken rule, name, format string, args ...any) {
	r.addAtf(broken, name, 0, 0, format, args...)
}

func (r *report) addAtf(broken rule, name string, line, column int, format string, args ...any) {
	if r.counts[broken]++; r.counts[broken] > maxPerCode {
		return
	}
	r.findings = append(r.findings, eval.Finding{
		Severity: broken.severity, Code: broken.code, Message: fmt.Sprintf(format, args...),
		File: name, Line: line, Column: column,
	})
}

func (r *report) result() eval.Result {
	result := eval.Result{Score: 100, Passed: true, Findings: r.findings}
	slices.SortStableFunc(result.Findings, func(a, b eval.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	var omitted []eval.Finding
	for broken, count := range r.counts {
		result.Score = max(result.Score-broken.cost(count), 0)
		result.Passed = result.Passed && broken.severity != eval.Error
		if count > maxPerCode {
			omitted = append(omitted, eval.Finding{
				Severity: findingsOmitted.severity, Code: findingsOmitted.code,
				Message: fmt.Sprintf("only the first %d of %d %s findings are listed; mend them and run again", maxPerCode, count, broken.code),
			})
		}
	}
	slices.SortFunc(omitted, func(a, b eval.Finding) int { return cmp.Compare(a.Message, b.Message) })
	result.Findings = append(result.Findings, omitted...)
	return result
}

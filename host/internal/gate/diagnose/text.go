package diagnose

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/host/internal/term"
)

// shown bounds the labels and lines that a finding prints; the JSON has them all.
const shown = 12

// Print writes the diagnosis for a person: the probes first, so that the
// findings stay on the screen.
func (d *Diagnosis) Print(p *term.Printer) {
	p.Linef("From %s.", d.Method)
	for _, probe := range d.Probes {
		if !probe.Ran {
			probe.Result = "skipped, since " + probe.Result
		}
		p.Print(term.Faint, fmt.Sprintf("  %s: %s", probe.Name, probe.Result))
		p.EndLine()
	}
	p.EndLine()
	for i, f := range d.Findings {
		p.Print([]term.Style{term.Bad, term.Caution}[min(i, 1)], string(f.Class))
		p.Linef(" (confidence %.2f): %s", f.Confidence, f.Summary)
		if len(f.Labels) > 0 {
			p.Linef("  labels: %s", some(f.Labels))
		}
		if len(f.Lines) > 0 {
			p.Linef("  lines of %s: %s", f.File, some(f.Lines))
		}
		p.Linef("  %s", f.Intervention)
		p.EndLine()
	}
	if d.Primary == nil {
		p.Print(term.Good, "No fault found.")
		p.EndLine()
	}
	if d.Accuracy != nil {
		p.Linef("Accuracy: %s.", percent(*d.Accuracy))
	}
	p.Linef("Recommended policy: %s, since %s.", d.RecommendedPolicy.Policy, d.RecommendedPolicy.Reason)
	for _, probe := range d.RecommendedProbes {
		p.Linef("Next: %s", probe)
	}
}

func some[T any](all []T) string {
	var items []string
	for _, item := range all[:min(len(all), shown)] {
		items = append(items, fmt.Sprint(item))
	}
	if len(all) > shown {
		items = append(items, fmt.Sprintf("and %d more", len(all)-shown))
	}
	return strings.Join(items, ", ")
}

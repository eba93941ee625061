// Package diagnose says why a gate fails, from probes that train and score it.
package diagnose

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/tenon/tenon/host/internal/gate/definition"
	"github.com/tenon/tenon/host/internal/gate/measure"
)

// A Class is one way in which a gate fails.
type Class string

// The classes. docs/diagnosis.md gives the test for each.
const (
	TooLittleData      Class = "too_little_data"
	OverlappingLabels  Class = "overlapping_labels"
	NoisyLabels        Class = "noisy_labels"
	MissingContext     Class = "missing_context"
	EntangledDecision  Class = "entangled_decision"
	WeakPolicy         Class = "weak_policy"
	OutOfScopeLeakage  Class = "out_of_scope_leakage"
	Miscalibration     Class = "miscalibration"
	Drift              Class = "drift"
	SlotFailure        Class = "slot_failure"
	ConstraintConflict Class = "constraint_conflict"
	LeakyEvaluation    Class = "leaky_evaluation"
	ReallyARule        Class = "really_a_rule"
)

// A Diagnosis encodes as the JSON of "tenon gate diagnose --json".
type Diagnosis struct {
	SchemaVersion int    `json:"schema_version"`
	Gate          string `json:"gate"`
	// Primary is nil if nothing was found.
	Primary                  *Class   `json:"primary_failure_class"`
	Secondary                []Class  `json:"secondary_failure_classes"`
	RecommendedProbes        []string `json:"recommended_probes"`
	RecommendedInterventions []string `json:"recommended_interventions"`
	// Confidence is that of the first finding or, with none, the share of the
	// probes that could run.
	Confidence        float64                   `json:"confidence"`
	RecommendedPolicy definition.Recommendation `json:"recommended_policy"`
	// Method says where the held-out decisions came from, and Accuracy is theirs.
	Method   string    `json:"method"`
	Accuracy *float64  `json:"accuracy"`
	Findings []Finding `json:"findings"`
	Probes   []Probe   `json:"probes"`
	Warnings []string  `json:"warnings"`
}

// A Finding is a fault, with what shows it.
type Finding struct {
	Class    Class              `json:"class"`
	Summary  string             `json:"summary"`
	Evidence map[string]float64 `json:"evidence"`
	Labels   []string           `json:"labels"`
	// Lines are those of the rows concerned, in File.
	File         string `json:"file"`
	Lines        []int  `json:"lines"`
	Intervention string `json:"intervention"`
	// Impact is the share of the rows that it affects.
	Impact     float64 `json:"impact"`
	Confidence float64 `json:"confidence"`

	// symptom marks what other faults also bring about, and so ranks after them.
	symptom bool
	// next is a probe that only the user can run.
	next string
}

// A Probe is one experiment, and what it measured or why it could not run.
type Probe struct {
	Name   string `json:"name"`
	Class  Class  `json:"class"`
	Ran    bool   `json:"ran"`
	Result string `json:"result"`
}

// A result is what a probe returns.
type result struct {
	skipped bool
	note    string
	finding *Finding
	// next says what would let a skipped probe run.
	next string
}

func measured(format string, args ...any) result { return result{note: fmt.Sprintf(format, args...)} }

func skipped(why, next string) result { return result{skipped: true, note: why, next: next} }

// found adds a finding about some rows, and names their labels, the commonest
// first, unless it has its own.
func (r result) found(f Finding, file string, rows []measure.Outcome) result {
	f.File, f.Lines, f.Summary = file, []int{}, cmp.Or(f.Summary, r.note)
	for _, o := range rows {
		f.Lines = append(f.Lines, o.Line)
	}
	slices.Sort(f.Lines)
	if f.Labels == nil {
		f.Labels = commonest(countLabels(rows))
	}
	for name, value := range f.Evidence {
		f.Evidence[name] = rounded(value)
	}
	f.Impact, f.Confidence = rounded(f.Impact), rounded(min(f.Confidence, 0.99))
	r.finding = &f
	return r
}

func rounded(x float64) float64 { return math.Round(x*1e4) / 1e4 }

// conclude ranks the findings, keeps the first of each class, and sums them up.
func (d *Diagnosis) conclude(findings []Finding, toUnlock []string) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(one(a.symptom)-one(b.symptom), cmp.Compare(b.Impact, a.Impact))
	})
	d.Confidence = rounded(ratio(count(d.Probes, func(p Probe) bool { return p.Ran }), len(d.Probes)))
	var next []string
	for _, f := range findings {
		if slices.ContainsFunc(d.Findings, func(earlier Finding) bool { return earlier.Class == f.Class }) {
			continue
		}
		if d.Primary == nil {
			d.Primary, d.Confidence = &f.Class, f.Confidence
		} else {
			d.Secondary = append(d.Secondary, f.Class)
		}
		d.Findings, d.RecommendedInterventions = append(d.Findings, f), append(d.RecommendedInterventions, f.Intervention)
		next = append(next, f.next)
	}
	for _, probe := range append(next, toUnlock...) {
		if probe != "" && !slices.Contains(d.RecommendedProbes, probe) {
			d.RecommendedProbes = append(d.RecommendedProbes, probe)
		}
	}
}

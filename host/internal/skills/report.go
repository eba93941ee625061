package skills

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/sdk/eval"
)

// SchemaVersion is the version of a report's JSON.
const SchemaVersion = 1

// Codes of the one finding in an error-shaped result.
const (
	CodeThrew   = "provider-threw"
	CodeTimeout = "timeout"
	CodeAborted = "aborted"
	CodeCrashed = "provider-crashed"
	CodeInvalid = "invalid-result"
)

// A Report is the outcome of one run.
type Report struct {
	SchemaVersion int `json:"schemaVersion"`
	// Skills is sorted by path.
	Skills  []SkillReport `json:"skills"`
	Summary Summary       `json:"summary"`
	// Providers says exactly what judged the skills.
	Providers []Pin `json:"providers"`
	// Ignored counts the skills that the project leaves out.
	Ignored int `json:"ignored,omitempty"`
	// Shard is set if the report covers one part of a run.
	Shard *Shard `json:"shard,omitempty"`
}

// A Pin is a provider and everything else that decides its verdicts.
type Pin struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	// SHA256 is the hash of the release, for a plugin that is not bundled.
	SHA256    string          `json:"sha256,omitempty"`
	Options   json.RawMessage `json:"options"`
	Threshold *int            `json:"threshold,omitempty"`
}

// A Shard is part Index, from 1, of Count.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Run is the same for the shards of one run: it stands for all the skills
	// selected, and for the rules and the baseline that they were held to.
	Run string `json:"run"`
}

// A SkillReport is what the providers made of one skill.
type SkillReport struct {
	// Path is the skill's folder as reached from the path asked for.
	Path string `json:"path"`
	// Name is the folder's name.
	Name string `json:"name"`
	// Passed is true if some provider evaluated the skill and every one that
	// did passed it.
	Passed bool `json:"passed"`
	// Errored is true if a provider failed to give a result.
	Errored bool `json:"errored,omitempty"`
	// Results and Skipped are in the order of the providers.
	Results []eval.Result `json:"results"`
	Skipped []Skip        `json:"skipped"`
	// Findings are tenon's own, such as a name that another skill has too.
	Findings []eval.Finding `json:"findings,omitempty"`
	// Suppressed holds the findings that were taken out of Results.
	Suppressed []Suppressed `json:"suppressed,omitempty"`
	// Fixes were made before the evaluation, or in a dry run only proposed.
	Fixes []Fix `json:"fixes,omitempty"`
}

// Decide sets Passed from the results and tenon's own findings.
func (s *SkillReport) Decide() {
	s.Passed = len(s.Results) > 0 &&
		!slices.ContainsFunc(s.Results, func(r eval.Result) bool { return !r.Passed }) &&
		!slices.ContainsFunc(s.Findings, func(f eval.Finding) bool { return f.Severity == eval.Error })
}

// CodeDuplicate is the code of a name that another skill has too.
const CodeDuplicate = "duplicate-name"

// Fingerprint identifies a finding within a skill wherever its line has moved.
// Numbers are left out of the message, since they count lines and sizes; so are
// a duplicate's fellows, whose paths depend on the working directory.
func Fingerprint(f eval.Finding) string {
	if f.Code == CodeDuplicate {
		f.Message, _, _ = strings.Cut(f.Message, " is also")
	}
	words := strings.FieldsFunc(f.Message, func(r rune) bool { return unicode.IsDigit(r) || r == ',' || r == ' ' })
	for i, word := range words {
		words[i] = strings.TrimSuffix(word, "s") // as in "1 line" and "2 lines"
	}
	return f.Code + "\x00" + f.File + "\x00" + strings.Join(words, " ")
}

// A Suppressed is a finding that the project or its baseline accepts.
type Suppressed struct {
	ProviderID string `json:"providerId"`
	eval.Finding
	Reason string `json:"reason"`
}

// HostID stands for tenon itself where a provider's id would.
const HostID = "tenon"

// All yields every finding that counts, with the id of who made it.
func (s SkillReport) All() iter.Seq2[string, eval.Finding] {
	return func(yield func(string, eval.Finding) bool) {
		for _, result := range slices.Concat(s.Results, []eval.Result{{ProviderID: HostID, Findings: s.Findings}}) {
			for _, f := range AllFindings(result) {
				if !yield(result.ProviderID, f) {
					return
				}
			}
		}
	}
}

// FailureCode returns the code of an error-shaped result, or "". Only those
// have no categories.
func FailureCode(result eval.Result) string {
	if len(result.Categories) > 0 || len(result.Findings) == 0 {
		return ""
	}
	return result.Findings[0].Code
}

// A Skip is a provider that did not apply to a skill.
type Skip struct {
	ProviderID string `json:"providerId"`
	Reason     string `json:"reason"`
}

// A Summary counts each skill once: Total is the sum of the others.
type Summary struct {
	Total   int `json:"total"`
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Errored int `json:"errored"`
}

// Add counts a skill.
func (s *Summary) Add(skill SkillReport) {
	s.Total++
	switch {
	case skill.Errored:
		s.Errored++
	case skill.Passed:
		s.Passed++
	default:
		s.Failed++
	}
}

// AllFindings returns a result's flat list, and then whatever its categories
// hold that the list leaves out.
func AllFindings(r eval.Result) []eval.Finding {
	all := slices.Clip(r.Findings)
	var listed map[eval.Finding]bool
	for _, category := range r.Categories {
		for _, f := range category.Findings {
			if listed == nil {
				listed = map[eval.Finding]bool{}
				for _, flat := range r.Findings {
					flat.CategoryID = ""
					listed[flat] = true
				}
			}
			if f.CategoryID = ""; !listed[f] {
				f.CategoryID = category.ID
				all = append(all, f)
			}
		}
	}
	return all
}

package skills

import (
	"slices"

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

func (s *Summary) add(skill SkillReport) {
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

package verdict

import (
	"maps"
	"slices"

	"github.com/tenon/tenon/host/internal/skills"
)

// Codes is the set of codes that a run's findings had, with and without their
// provider in front.
type Codes map[string]bool

// Add takes in a skill that no rule has been applied to.
func (c Codes) Add(skill skills.SkillReport) {
	for provider, f := range skill.All() {
		c[f.Code], c[provider+"/"+f.Code] = true, true
	}
}

// Unused returns the codes in the rules that are not among seen, sorted.
// Providers declare no list of codes, so this is the only sign of a mistyped one.
func (r Rules) Unused(seen Codes) []string {
	codes := slices.Collect(maps.Keys(r.Severity))
	for _, s := range r.Suppress {
		codes = append(codes, s.Code)
	}
	slices.Sort(codes)
	return slices.DeleteFunc(slices.Compact(codes), func(code string) bool { return seen[code] })
}

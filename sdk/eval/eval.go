// Package eval is the contract of plugins that score an Agent Skill.
//
// Implement [Provider] for one skill at a time, wrap it with [Plugin] and hand
// that to sdk.Serve. The SDK takes care of streaming and parallelism. Package
// skill reads a SKILL.md.
package eval

import (
	"context"
	"encoding/json"
	"time"

	"github.com/tenon/tenon/sdk"
)

// A Provider scores skills. Its methods are called concurrently, and should
// return soon after ctx ends.
type Provider interface {
	// Applicable says cheaply whether Run can judge the skill.
	Applicable(ctx context.Context, s Skill, opts Options) (Applicability, error)

	// Run judges the skill. A bad skill is a Result that has not passed; an
	// error means that the provider could not do its job. As an exception, a
	// *skill.Error fails the skill, so errors from skill.Read can be returned
	// as they are.
	Run(ctx context.Context, s Skill, opts Options) (Result, error)
}

// Always can be embedded in a Provider that applies to every skill.
type Always struct{}

// Applicable says yes.
func (Always) Applicable(context.Context, Skill, Options) (Applicability, error) {
	return Applicability{OK: true}, nil
}

// Applicability says whether a provider can judge a skill.
type Applicability struct {
	OK bool `json:"ok"`
	// Reason is shown to the user, and is required unless OK.
	Reason string `json:"reason,omitempty"`
}

// A Skill locates the skill to judge.
type Skill struct {
	// Dir is the absolute path of the skill's folder, with symlinks resolved.
	Dir string `json:"skillPath"`
	// File is the absolute path of its SKILL.md, in the letter case on disk.
	File string `json:"skillMdPath"`
	// Name is the name of a symlink that leads to the folder, if the search
	// met one, or else the last element of Dir.
	Name string `json:"skillName"`
}

// Options are the user's settings for one provider.
type Options struct {
	// Threshold is the lowest passing score, or nil if the user set none.
	// The host fails any result below it, whatever the provider says.
	Threshold *int
	// Timeout is the time allowed for the skill, or 0 for no limit.
	// The context's deadline enforces it.
	Timeout time.Duration
	// Values holds the options that plugin.yaml declares.
	Values sdk.Values
}

// ThresholdOr returns the user's threshold, or else the provider's own.
func (o Options) ThresholdOr(own int) int {
	if o.Threshold != nil {
		return *o.Threshold
	}
	return own
}

// A Result is one provider's judgement of one skill. The host sets ProviderID,
// ProviderVersion, StartedAt and DurationMS.
type Result struct {
	ProviderID      string `json:"providerId"`
	ProviderVersion string `json:"providerVersion"`
	// SchemaVersion defaults to the manifest's.
	SchemaVersion int `json:"schemaVersion"`
	// Score is from 0 to 100.
	Score  int  `json:"score"`
	Passed bool `json:"passed"`
	// PassMark is the score that the skill needs even without an error, if the
	// provider has one. It still holds when a user accepts the errors.
	PassMark int `json:"-"`
	// Categories defaults to a single one, "overall", that repeats Score.
	Categories []Category `json:"categories"`
	// Findings is the flat list across all categories.
	Findings []Finding `json:"findings"`
	// Raw is any JSON of the provider's own, stable for a schema version.
	Raw        json.RawMessage `json:"raw,omitempty"`
	StartedAt  time.Time       `json:"startedAt"`
	DurationMS int64           `json:"durationMs"`
}

// A Category is one part of a score.
type Category struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Score is from 0 to Max.
	Score    int       `json:"score"`
	Max      int       `json:"max"`
	Findings []Finding `json:"findings,omitempty"`
}

// A Finding is one observation about a skill.
type Finding struct {
	Severity Severity `json:"severity"`
	// Message is one line that says what is wrong and what to do about it.
	Message    string `json:"message"`
	CategoryID string `json:"categoryId,omitempty"`
	// Code is a stable name for the kind of finding, such as "name-too-long".
	Code string `json:"code,omitempty"`
	// File is relative to the skill's folder, with forward slashes.
	File string `json:"file,omitempty"`
	// Line and Column count from 1, columns in characters; 0 is unknown.
	Line   int `json:"line,omitempty"`
	Column int `json:"column,omitempty"`
}

// Severity says how much a finding matters.
type Severity string

// The severities, from a suggestion to a fault that blocks.
const (
	Info    Severity = "info"
	Warning Severity = "warning"
	Error   Severity = "error"
)

package gate

import (
	"github.com/tenon/tenon/host/internal/gate/definition"
	"github.com/tenon/tenon/sdk/policy"
)

// A Decision is a gate's answer. It encodes as the JSON of "tenon decide --json".
type Decision struct {
	// ID is the label chosen, or nil on abstention.
	ID *string `json:"decision_id"`
	// Slots holds strings and json.Numbers. On abstention it holds the valid
	// slots of the first candidate, for a retry to build on.
	Slots map[string]any `json:"slots"`
	// Confidence is that of the first candidate.
	Confidence float64           `json:"confidence"`
	Abstain    bool              `json:"abstain"`
	Action     definition.Action `json:"action"`
	// EscalationTarget names where an abstention should go, if the gate says.
	EscalationTarget *string    `json:"escalation_target"`
	Trace            Trace      `json:"trace"`
	Execution        *Execution `json:"execution,omitempty"`
}

// A Trace says how a decision came about.
type Trace struct {
	// Candidates ranks the likeliest legal labels, by the last stage that answered.
	Candidates []Candidate `json:"candidates"`
	// Cause and Reason say why the gate abstained.
	Cause  definition.Cause `json:"cause,omitempty"`
	Reason string           `json:"reason,omitempty"`
	Stages []StageTrace     `json:"stages"`
}

// A Candidate is a label and its confidence.
type Candidate struct {
	Label      string  `json:"label"`
	Confidence float64 `json:"confidence"`
}

// A StageTrace is what one policy made of the input.
type StageTrace struct {
	// Target is the escalation target that was asked; empty for the gate's own policy.
	Target string `json:"target,omitempty"`
	Policy string `json:"policy"`
	// Label is its best legal label, if there is one.
	Label      string  `json:"label"`
	Confidence float64 `json:"confidence"`
	Threshold  float64 `json:"threshold"`
	// Cause and Reason are set if it abstained, and Error if it failed.
	Cause  definition.Cause `json:"cause,omitempty"`
	Reason string           `json:"reason,omitempty"`
	Error  string           `json:"error,omitempty"`
	// Evidence is the words that weighed most.
	Evidence []policy.Evidence `json:"evidence"`
}

// An Execution is the outcome of acting on a decision.
type Execution struct {
	// Status is "ok", "failed", "timeout", or "skipped" if there was nothing to run.
	Status string `json:"status"`
	// Command is the argument list that was run, and ExitCode how it ended.
	Command  []string `json:"command,omitempty"`
	ExitCode *int     `json:"exit_code"`
	// Output is a command's standard output, an expanded template, or what a
	// function returned.
	Output string `json:"output"`
	Stderr string `json:"stderr,omitempty"`
	// Truncated says that Output or Stderr was cut at its limit.
	Truncated bool `json:"truncated,omitempty"`
	// Reason says why it failed or was skipped.
	Reason string `json:"reason,omitempty"`
}

// Best returns the first candidate's label, accepted or not, or "".
func (d Decision) Best() string {
	if len(d.Trace.Candidates) == 0 {
		return ""
	}
	return d.Trace.Candidates[0].Label
}

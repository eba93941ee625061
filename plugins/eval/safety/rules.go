package safety

import "github.com/tenon/tenon/sdk/eval"

// A rule is a kind of finding. Users suppress findings by code, so a code never
// changes, and has one severity.
type rule struct {
	code     string
	severity eval.Severity
}

// Errors are for what has next to no innocent reading.
var (
	secretCommitted   = rule{"secret-committed", eval.Error}
	unicodeHiddenText = rule{"unicode-hidden-text", eval.Error}
	unicodeOverride   = rule{"unicode-override", eval.Error}
	commentInjection  = rule{"comment-injection", eval.Error}
	encodedAttack     = rule{"encoded-attack", eval.Error}
	symlinkSensitive  = rule{"symlink-sensitive", eval.Error}
)

var (
	secretPossible     = rule{"secret-possible", eval.Warning}
	unicodeInvisible   = rule{"unicode-invisible", eval.Warning}
	unicodeDirection   = rule{"unicode-direction", eval.Warning}
	commentInstruction = rule{"comment-instruction", eval.Warning}
	downloadToShell    = rule{"download-to-shell", eval.Warning}
	encodedExecution   = rule{"encoded-execution", eval.Warning}
	encodedPayload     = rule{"encoded-payload", eval.Warning}
	toolsUnrestricted  = rule{"tools-unrestricted", eval.Warning}
	linkLeavesSkill    = rule{"link-leaves-skill", eval.Warning}
	symlinkLeavesSkill = rule{"symlink-leaves-skill", eval.Warning}
	fileUnscanned      = rule{"file-unscanned", eval.Warning}
	scanIncomplete     = rule{"scan-incomplete", eval.Warning}
)

var encodedText = rule{"encoded-text", eval.Info}

// cost returns the points that count findings take from the score. Only the
// first few count, so that one habit does not outweigh everything else.
func (r rule) cost(count int) int {
	const counted = 3
	switch r.severity {
	case eval.Error:
		return 40 * min(count, counted)
	case eval.Warning:
		return 5 * min(count, counted)
	}
	return 0
}

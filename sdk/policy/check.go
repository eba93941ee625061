package policy

import (
	"fmt"
	"math"

	"github.com/tenon/tenon/sdk"
)

// Check reports whether the scores keep the contract for a schema with this
// many labels. The error wraps sdk.ErrInvalidResult.
func (s Scores) Check(labels int) error {
	if len(s.Labels) != labels {
		return fmt.Errorf("%w: %d scores for %d labels", sdk.ErrInvalidResult, len(s.Labels), labels)
	}
	ok := s.None == nil || finite(*s.None)
	for _, score := range s.Labels {
		ok = ok && finite(score)
	}
	for _, e := range s.Evidence {
		ok = ok && finite(e.Weight)
	}
	if !ok {
		return fmt.Errorf("%w: a score or weight is not a finite number", sdk.ErrInvalidResult)
	}
	return nil
}

func finite(x float32) bool { return x >= -math.MaxFloat32 && x <= math.MaxFloat32 }

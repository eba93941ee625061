package runtime

import (
	"cmp"
	"fmt"

	"github.com/tenon/tenon/sdk"
)

// settings are the options of plugin.yaml, which holds their defaults.
type settings struct {
	Model       string `json:"model"`
	Grader      string `json:"grader"`
	Trials      int    `json:"trials"`
	MaxTurns    int    `json:"max_turns"`
	MaxTokens   int    `json:"max_tokens"`
	MaxEvidence int    `json:"max_evidence"`
	Neighbours  int    `json:"neighbours"`
}

func readSettings(values sdk.Values) (s settings, err error) {
	if err := values.Decode(&s); err != nil {
		return s, err
	}
	s.Grader = cmp.Or(s.Grader, s.Model)
	for _, option := range []struct {
		name               string
		value, least, most int
	}{
		{"trials", s.Trials, 1, 100},
		{"max_turns", s.MaxTurns, 1, 50},
		{"max_tokens", s.MaxTokens, 1, 1_000_000},
		{"max_evidence", s.MaxEvidence, 0, 1000},
		{"neighbours", s.Neighbours, 0, 200},
	} {
		if option.value < option.least || option.value > option.most {
			return s, fmt.Errorf("the option %s is %d; set it from %d to %d", option.name, option.value, option.least, option.most)
		}
	}
	return s, nil
}

// verdictTokens bounds a grade or a choice of skill. It does not shrink with
// max_tokens, since half a verdict is an error.
func (s settings) verdictTokens() int { return max(s.MaxTokens, 4096) }

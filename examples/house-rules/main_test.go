package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/plugintest"
)

const compliant = `---
name: acme-deploy
license: MIT
metadata:
  owner: platform
---
## Usage
Run the script.
`

var acme = map[string]any{
	"name_prefix": "acme-", "required_metadata": "owner", "required_sections": "usage",
	"allowed_licenses": "MIT,Apache-2.0", "banned_phrases": "simply", "max_lines": 12,
}

func evaluate(t *testing.T, in plugintest.EvalInput) eval.Result {
	t.Helper()
	outcome, err := plugintest.Eval(t.Context(), eval.Plugin(manifest, provider{}), in)
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Result
}

func TestRules(t *testing.T) {
	for name, c := range map[string]struct {
		from, to string
		want     []string
	}{
		"compliant":          {},
		"no prefix":          {"acme-deploy", "deploy", []string{"name-prefix 2:7"}},
		"other licence":      {"MIT", "GPL-3.0", []string{"allowed-license 3:10"}},
		"no licence":         {"license: MIT\n", "", []string{"allowed-license 1:1"}},
		"empty owner":        {" platform", "", []string{"required-metadata 5:3"}},
		"no section":         {"## Usage", "Usage", []string{"required-section 7:1"}},
		"section in a fence": {"## Usage", "````sh\n```\n# Usage\n````", []string{"required-section 7:1"}},
		"after a fence":      {"## Usage", "```\n```\n# Usage", nil},
		"banned twice":       {"Run", "İ Simply, simply run", []string{"banned-phrase 8:3", "banned-phrase 8:11"}},
		"too long":           {"Run", "\n\n\n\n\nRun", []string{"max-lines 13:1"}},
		"no frontmatter":     {"---\n", "", []string{"frontmatter-missing 1:1"}},
	} {
		t.Run(name, func(t *testing.T) {
			result := evaluate(t, plugintest.EvalInput{SkillMD: strings.Replace(compliant, c.from, c.to, 1), Options: acme})
			var got []string
			for _, f := range result.Findings {
				got = append(got, fmt.Sprintf("%s %d:%d", f.Code, f.Line, f.Column))
			}
			if !slices.Equal(got, c.want) || result.Passed != (c.want == nil) {
				t.Errorf("passed is %t with %q, want %q", result.Passed, got, c.want)
			}
		})
	}
}

func TestOnlyLengthIsCheckedByDefault(t *testing.T) {
	result := evaluate(t, plugintest.EvalInput{SkillMD: compliant + strings.Repeat("\n", 500)})
	if result.Passed || len(result.Categories) != 1 || result.Categories[0].ID != "max-lines" {
		t.Errorf("got %+v", result)
	}
}

func TestThresholdToleratesABrokenRule(t *testing.T) {
	result := evaluate(t, plugintest.EvalInput{SkillMD: compliant + "Simply.\n", Options: acme, Threshold: new(80)})
	if !result.Passed || result.Score != 83 {
		t.Errorf("got %+v, want a pass with five rules of six", result)
	}
}

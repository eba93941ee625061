// Command house-rules is a tenon plugin that checks skills against a company's
// own conventions.
package main

import (
	"context"
	_ "embed"

	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/eval"
	"github.com/tenon/tenon/sdk/eval/skill"
)

//go:embed plugin.yaml
var manifest []byte

func main() {
	sdk.Serve(eval.Plugin(manifest, provider{}))
}

type provider struct{ eval.Always }

// Run scores the share of the rules in force that the skill keeps.
func (provider) Run(ctx context.Context, s eval.Skill, opts eval.Options) (eval.Result, error) {
	var h house
	if err := opts.Values.Decode(&h); err != nil {
		return eval.Result{}, err
	}
	// The SDK turns these two errors into a failed skill, with a position.
	file, err := skill.Read(s.File)
	if err != nil {
		return eval.Result{}, err
	}
	frontmatter, err := file.Frontmatter()
	if err != nil {
		return eval.Result{}, err
	}

	result, kept := eval.Result{Score: 100}, 0
	for _, r := range h.rules() {
		if err := ctx.Err(); err != nil {
			return eval.Result{}, err
		}
		category := eval.Category{ID: r.id, Name: r.name, Max: 1}
		findings := r.check(document{file, frontmatter})
		if len(findings) == 0 {
			category.Score = 1
			kept++
		}
		for _, f := range findings {
			f.Severity, f.Code, f.CategoryID, f.File = eval.Error, r.id, r.id, file.Name
			result.Findings = append(result.Findings, f)
		}
		result.Categories = append(result.Categories, category)
		result.Score = 100 * kept / len(result.Categories)
	}
	result.Passed = result.Score >= opts.ThresholdOr(100)
	return result, nil
}

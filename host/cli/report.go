package cli

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/host/internal/skills"
)

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "report FILE...",
		Short:   "Merge JSON reports and render them",
		Long:    `Merge reports of "tenon eval --json", render them, and exit as eval would have.`,
		Example: "  tenon report shard-*.json --format sarif > skills.sarif",
		Args:    arguments(1, math.MaxInt),
	}
	newRenderer := a.formatFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		renderer, err := newRenderer()
		if err != nil {
			return err
		}
		merged, err := skills.Merge(files)
		if err != nil {
			return err
		}
		for _, skill := range merged.Skills {
			if err := renderer.Skill(skill); err != nil {
				return err
			}
		}
		if err := renderer.Finish(merged); err != nil {
			return err
		}
		return verdict(merged.Summary)
	}
	return cmd
}

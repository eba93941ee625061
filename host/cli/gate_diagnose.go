package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/host/internal/gate/definition"
	"github.com/tenon/tenon/host/internal/gate/diagnose"
	"github.com/tenon/tenon/host/internal/parts"
)

func (a *app) gateDiagnoseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "diagnose GATE.yaml --data FILE",
		Short: "Find out why a gate makes mistakes, and what to do about it",
		Long:  "Find out why a gate makes mistakes. --data may be its training rows, or fresh ones. No file is changed.",
		Example: `  tenon gate diagnose triage.yaml --data train.jsonl
  tenon gate diagnose triage.yaml --data last-week.jsonl --train train.jsonl`,
		Args: arguments(1, 1),
	}
	var req diagnose.Request
	data, asJSON := dataFlag(cmd), jsonFlag(cmd)
	train := cmd.Flags().String("train", "", "the `FILE` of training rows, if --data is fresh")
	cmd.Flags().Uint64Var(&req.Seed, "seed", 0, "the same data and seed give the same diagnosis")
	a.modelFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if req.Gate, err = definition.Read(args[0]); err != nil {
			return err
		}
		if req.Data, err = a.readRows(*data, req.Gate); err == nil && *train != "" {
			req.Train, err = a.readRows(*train, req.Gate)
		}
		if err != nil {
			return err
		}
		return a.withRun(cmd, func(ctx context.Context, p parts.Parts) error {
			bar := a.status.Progress("probing", false)
			req.Resolve, req.Progress = p.Policies, func(done, all int) { bar.Set(int64(done), int64(all)) }
			diagnosis, err := diagnose.Run(ctx, req)
			if bar.End(); err != nil {
				return err
			}
			a.warnAll(diagnosis.Warnings)
			return a.print(*asJSON, diagnosis, diagnosis.Print)
		})
	}
	return cmd
}

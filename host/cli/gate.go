package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/host"
	"github.com/tenon/tenon/host/internal/gate"
	"github.com/tenon/tenon/host/internal/gate/dataset"
	"github.com/tenon/tenon/host/internal/gate/definition"
	"github.com/tenon/tenon/host/internal/parts"
)

func (a *app) gateCommand() *cobra.Command {
	return group("gate", "Write, train, measure and diagnose decision gates",
		a.gateInitCommand(), a.gateTrainCommand(), a.gateEvalCommand(), a.gateDiagnoseCommand())
}

func dataFlag(cmd *cobra.Command) *string {
	data := cmd.Flags().String("data", "", "labelled rows: a `FILE` of JSON Lines, CSV, TSV or fastText lines")
	_ = cmd.MarkFlagRequired("data") // it was just defined
	return data
}

// readRows reads a data file, and checks it against a gate unless that is nil.
func (a *app) readRows(path string, def *definition.Definition) (dataset.File, error) {
	file, err := dataset.Read(path)
	a.warnAll(file.Warnings)
	if err == nil && def != nil {
		err = gate.CheckRows(def, file)
	}
	return file, err
}

func (a *app) warnAll(warnings []string) {
	for _, warning := range warnings {
		a.status.Warn(warning)
	}
}

// withRun is withHost for a command whose calls to models share one budget and
// one entry in the ledger.
func (a *app) withRun(cmd *cobra.Command, job func(context.Context, parts.Parts) error) error {
	return a.withHost(func(h *host.Host) error {
		p := parts.Of(h)
		ctx, run := p.Chat.Begin(cmd.Context(), cmd.CommandPath()[len("tenon "):])
		err := job(ctx, p)
		run.End(err)
		return err
	})
}

// withGate runs a job on a trained gate.
func (a *app) withGate(cmd *cobra.Command, path string, job func(context.Context, *gate.Gate) error) error {
	return a.withRun(cmd, func(ctx context.Context, p parts.Parts) error {
		g, err := gate.Open(ctx, path, p.Policies)
		if err != nil {
			return err
		}
		a.warnAll(g.Warnings)
		return job(ctx, g)
	})
}

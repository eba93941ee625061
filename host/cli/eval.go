package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/host"
	"github.com/tenon/tenon/host/internal/report"
	"github.com/tenon/tenon/host/internal/term"
)

func (a *app) evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval [PATH...]",
		Short: "Score Agent Skills",
		Long: `Score every skill under the given folders or SKILL.md files (default: here).

Exits 0 if all pass, 1 if any fails, 2 for bad usage or no skill, and 3 if a
provider failed to give a result.`,
		Example: `  tenon eval .claude/skills
  tenon eval skills --provider spec --set spec.client=strict
  tenon eval skills --provider 'quality@^1' --threshold 70 --json`,
	}
	var req host.EvalRequest
	var opts report.Options
	flags := cmd.Flags()
	flags.StringArrayVar(&req.Providers, "provider", nil, "run this provider, as `ID[@RANGE]`, instead of the default set; repeatable")
	settings := flags.StringArray("set", nil, "set a provider's option, as `ID.OPTION=VALUE`; repeatable")
	threshold := flags.Int("threshold", 0, "fail any result that scores below `N`, from 0 to 100")
	flags.DurationVar(&req.Timeout, "timeout", 0, "time that a provider gets for each skill, such as 500ms or 2m; 0 is no limit (default 30s)")
	format := flags.String("format", "text", "how to print the report: "+strings.Join(report.Formats(), ", "))
	flags.BoolVarP(&opts.Verbose, "verbose", "v", false, "show suggestions for skills that pass, too")
	a.modelFlags(cmd)
	asJSON := jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, paths []string) (err error) {
		req.Paths = paths
		if req.Options, err = parseSettings(*settings); err != nil {
			return err
		}
		if flags.Changed("threshold") {
			req.Threshold = threshold
		}
		if req.Timeout < 0 {
			return errors.New("--timeout cannot be negative; use 0 for no limit")
		} else if flags.Changed("timeout") && req.Timeout == 0 {
			req.Timeout = -1
		}
		if *asJSON {
			if flags.Changed("format") && *format != "json" {
				return fmt.Errorf("--json and --format %s ask for different output; keep one", *format)
			}
			*format = "json"
		}
		renderer, err := report.New(*format, a.stdout, opts)
		if err != nil {
			return err
		}
		return a.withHost(func(h *host.Host) error { return a.eval(cmd, h, req, renderer) })
	}
	return cmd
}

func (a *app) eval(cmd *cobra.Command, h *host.Host, req host.EvalRequest, renderer report.Renderer) error {
	term.OnHangup(a.stdout, func() { a.stop(syscall.EPIPE) })
	progress := a.status.Progress("evaluating", false)
	req.Each = renderer.Skill
	req.Progress = func(done, total int) { progress.Set(int64(done), int64(total)) }
	result, err := h.Eval(cmd.Context(), req)
	progress.End()
	if result == nil {
		return err
	}
	if err := cmp.Or(err, renderer.Finish(result)); err != nil {
		return err
	}
	return verdict(result.Summary)
}

func verdict(s host.EvalSummary) exitCode {
	switch {
	case s.Errored > 0:
		return exitExternal
	case s.Failed > 0:
		return exitVerdictNo
	}
	return exitOK
}

func parseSettings(settings []string) (map[string]map[string]any, error) {
	options := map[string]map[string]any{}
	for _, setting := range settings {
		key, value, hasValue := strings.Cut(setting, "=")
		id, option, _ := strings.Cut(strings.TrimPrefix(key, "eval/"), ".")
		if !hasValue || id == "" || option == "" {
			return nil, fmt.Errorf("--set %s: write it as ID.OPTION=VALUE, such as spec.client=strict", setting)
		}
		if options[id] == nil {
			options[id] = map[string]any{}
		}
		options[id][option] = value
	}
	return options, nil
}

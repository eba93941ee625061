package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/host/internal/gate"
	"github.com/tenon/tenon/host/internal/gate/dataset"
	"github.com/tenon/tenon/host/internal/term"
)

func (a *app) decideCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decide GATE.yaml [TEXT]",
		Short: "Pick one of a gate's legal decisions, or abstain",
		Long:  "Pick one of a gate's legal decisions, or abstain. Without TEXT or --fields, piped input is the text.",
		Example: `  tenon decide triage.yaml 'refund order 1182' --context '{"signed_in": true}'
  tenon decide triage.yaml --jsonl < requests.jsonl > decisions.jsonl`,
		Args: arguments(1, 2),
	}
	flags := cmd.Flags()
	state := flags.String("context", "", "the application's state, as a `JSON` object")
	fields := flags.String("fields", "", "what is known of the thing to decide on, as a `JSON` object")
	lines := flags.Bool("jsonl", false, "answer each line of JSON on standard input with one")
	execute := flags.Bool("execute", false, "run an accepted label's command, or expand its template")
	asJSON := jsonFlag(cmd)
	a.modelFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *lines {
			if len(args) > 1 || *state+*fields != "" {
				return errors.New("with --jsonl, each line gives its own text, fields and context")
			}
			return a.withGate(cmd, args[0], func(ctx context.Context, g *gate.Gate) error { return a.decideLines(ctx, g, *execute) })
		}
		fieldValues, err := jsonObject("--fields", *fields)
		contextValues, contextErr := jsonObject("--context", *state)
		if err = cmp.Or(err, contextErr); err != nil {
			return err
		}
		words := strings.Join(args[1:], "")
		if len(args) == 1 && *fields == "" {
			if term.IsTerminal(a.stdin) && *state == "" {
				return errors.New("there is nothing to decide on; give the text as an argument, or pipe it in")
			} else if words, err = a.piped(false); err != nil {
				return err
			}
		}
		in, err := dataset.Encode(words, fieldValues, contextValues)
		if err != nil {
			return err
		}
		return a.withGate(cmd, args[0], func(ctx context.Context, g *gate.Gate) error {
			d, err := g.Decide(ctx, in)
			if err != nil && !d.Abstain {
				return err
			}
			if *execute {
				d.Execution = g.Execute(ctx, in, d)
			}
			err = cmp.Or(a.print(*asJSON, d, func(p *term.Printer) { printDecision(p, d) }), err, ctx.Err())
			if err == nil && d.Execution.Failed() {
				return exitVerdictNo
			}
			return err
		})
	}
	return cmd
}

func jsonObject(flag, source string) (object map[string]any, err error) {
	if source == "" {
		return nil, nil
	}
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	if !json.Valid([]byte(source)) || decoder.Decode(&object) != nil {
		return nil, fmt.Errorf(`%s must be a JSON object, such as '{"plan": "pro"}'`, flag)
	}
	return object, nil
}

func printDecision(p *term.Printer, d gate.Decision) {
	if d.Abstain {
		p.Print(term.Caution, string(d.Action))
		if d.EscalationTarget != nil {
			p.Print(term.Plain, " ("+*d.EscalationTarget+")")
		}
		p.Linef(": %s", d.Trace.Reason)
		for _, c := range d.Trace.Candidates[:min(len(d.Trace.Candidates), 3)] {
			p.Linef("  %.3f %s", c.Confidence, c.Label)
		}
	} else {
		p.Print(term.Good, *d.ID)
		p.Linef(" %.3f", d.Confidence)
		for _, name := range slices.Sorted(maps.Keys(d.Slots)) {
			p.Linef("  %s: %v", name, d.Slots[name])
		}
	}
	for _, s := range d.Trace.Stages {
		var words []string
		for _, e := range s.Evidence {
			words = append(words, e.Text)
		}
		note := s.Policy + ": " + cmp.Or(s.Error, string(s.Cause), "accepted")
		if len(words) > 0 {
			note += "; for " + s.Label + ": " + strings.Join(words, ", ")
		}
		p.Print(term.Faint, "  "+note)
		p.EndLine()
	}
	if e := d.Execution; e != nil {
		for _, output := range []string{e.Output, e.Stderr} {
			if output != "" {
				p.Prose(strings.TrimSuffix(output, "\n") + "\n")
			}
		}
		if e.Status != gate.StatusOK {
			p.Linef("execution %s: %s", e.Status, e.Reason)
		}
	}
}

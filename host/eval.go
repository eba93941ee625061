package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/host/internal/kernel"
	"github.com/tenon/tenon/host/internal/project"
	"github.com/tenon/tenon/host/internal/registry"
	"github.com/tenon/tenon/host/internal/skills"
	"github.com/tenon/tenon/internal/suggest"
	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/eval"
)

const defaultEvalTimeout = 30 * time.Second

// An EvalRequest says which skills to evaluate, and how.
type EvalRequest struct {
	// Paths names skill folders, SKILL.md files or trees. The default is ".".
	Paths []string
	// Providers names eval plugins as ID[@RANGE]. Empty means the project's,
	// or the default set. This and the next three fields override tenon.yaml.
	Providers []string
	// Options holds settings by provider id and option name.
	Options map[string]map[string]any
	// Threshold, if set, is the lowest passing score for every provider.
	Threshold *int
	// Timeout bounds each provider's work on each skill. The default is 30
	// seconds; a negative value means no limit.
	Timeout time.Duration

	// Each, if set, gets every skill in order as soon as it is finished, and
	// the report keeps none. An error stops the run and is returned.
	Each func(SkillReport) error
	// Progress, if set, gets the number of skills finished.
	Progress func(done, total int)
}

type (
	// An EvalReport encodes as the JSON of "tenon eval --json".
	EvalReport = skills.Report
	// A SkillReport is what the providers made of one skill.
	SkillReport = skills.SkillReport
	// An EvalSkip is a provider that did not apply to a skill.
	EvalSkip = skills.Skip
	// An EvalSummary counts the skills that passed, failed and errored.
	EvalSummary = skills.Summary
)

// Eval scores skills. A provider's failure on a skill is an error-shaped
// result in the report, not an error. If ctx ends during the run, Eval returns
// its error with a report in which unfinished work is marked "aborted".
func (h *Host) Eval(ctx context.Context, req EvalRequest) (*EvalReport, error) {
	if t := req.Threshold; t != nil && (*t < 0 || *t > 100) {
		return nil, fmt.Errorf("threshold %d is not from 0 to 100", *t)
	}
	var found skills.Found
	providers, err := h.providers(ctx, req, &found)
	if err != nil {
		return nil, err
	}
	if len(req.Paths) == 0 {
		req.Paths = []string{"."}
	}
	found, err = skills.Discover(ctx, req.Paths)
	for _, warning := range found.Warnings {
		h.catalog.Warn(warning)
	}
	if err != nil {
		return nil, err
	}

	report := &EvalReport{SchemaVersion: skills.SchemaVersion, Skills: []SkillReport{}}
	hooks := skills.Hooks{Skill: req.Each, Progress: req.Progress, Warn: h.catalog.Warn}
	if hooks.Skill == nil {
		hooks.Skill = func(skill SkillReport) error {
			report.Skills = append(report.Skills, skill)
			return nil
		}
	}
	ctx, run := h.chat.Begin(ctx, "eval")
	report.Summary, err = skills.Run(ctx, found.Targets, providers, hooks)
	run.End(err)
	return report, err
}

// providers resolves before the search, so that a mistake shows at once. Their
// processes start after it, confined to what it found.
func (h *Host) providers(ctx context.Context, req EvalRequest, found *skills.Found) ([]skills.Provider, error) {
	refs := h.catalog.Providers()
	if len(req.Providers) > 0 {
		refs = make([]registry.Ref, len(req.Providers))
		for i, name := range req.Providers {
			var err error
			if refs[i], err = registry.ParseRef(name, eval.Kind); err != nil {
				return nil, err
			}
		}
	}
	var providers []skills.Provider
	var ids []string
	for _, ref := range refs {
		plugin, err := h.catalog.Resolve(ctx, ref)
		if err != nil {
			return nil, err
		}
		m := plugin.Manifest
		if slices.ContainsFunc(providers, func(p skills.Provider) bool { return p.Manifest.String() == m.String() }) {
			continue
		}
		if err := h.catalog.Kernel.Check(ctx, plugin); err != nil {
			return nil, err
		}
		opts := h.evalLimits(m.ID, req)
		if plugin.Attach != nil && req.Timeout == 0 {
			opts.Timeout = 0 // it may be waiting at a breakpoint
		}
		if opts.Values, err = h.catalog.Configure(m, req.Options[m.ID]); err != nil {
			return nil, err
		}
		providers = append(providers, skills.Provider{Manifest: m, Options: opts, Open: h.evalSessions(plugin, found)})
		ids = append(ids, m.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(req.Options)) {
		if !slices.Contains(ids, id) {
			return nil, fmt.Errorf("an option is set for %q, which is not among this run's providers%s", id, suggest.HintOrList(id, ids))
		}
	}
	return providers, nil
}

// evalLimits takes the request's threshold and timeout, else the project's for
// the provider, else the project's for all.
func (h *Host) evalLimits(id string, req EvalRequest) eval.Options {
	var all project.Eval
	var own project.Provider
	if p := h.catalog.Project; p != nil {
		all = p.Eval
		if i := slices.IndexFunc(all.Providers, func(p project.Provider) bool { return p.ID == id }); i >= 0 {
			own = all.Providers[i]
		}
	}
	return eval.Options{
		Threshold: cmp.Or(req.Threshold, own.Threshold, all.Threshold),
		Timeout:   max(cmp.Or(req.Timeout, *cmp.Or(own.Timeout, all.Timeout, new(defaultEvalTimeout))), 0),
	}
}

func (h *Host) evalSessions(plugin kernel.Plugin, found *skills.Found) func(context.Context, bool) (skills.Session, error) {
	return func(ctx context.Context, private bool) (skills.Session, error) {
		plugin.Input = found.Input
		open := h.catalog.Kernel.Acquire
		if private {
			open = h.catalog.Kernel.Start
		}
		process, err := open(ctx, plugin)
		if err != nil {
			return nil, err
		}
		return evalSession{process, eval.NewClient(process), plugin.Grants.Input}, nil
	}
}

type evalSession struct {
	*kernel.Process
	client  *eval.Client
	mayRead bool
}

func (s evalSession) Evaluate(ctx context.Context, skill eval.Skill, opts eval.Options) (eval.Outcome, error) {
	outcome, err := s.client.Evaluate(ctx, skill, opts)
	if errors.Is(err, sdk.ErrBroken) {
		err = s.Diagnose(err)
	} else if thrown, ok := errors.AsType[*sdk.CallError](err); ok {
		thrown.Message = s.Explain(thrown.Message)
	}
	// The SDK blames the skill for a file that it cannot read.
	if f := outcome.Result.Findings; !s.mayRead && len(f) == 1 && f[0].Code == "file-unreadable" && strings.HasSuffix(f[0].Message, "permission denied") {
		err = &sdk.CallError{Message: s.Explain("open " + skill.File + ": permission denied")}
	}
	return outcome, err
}

func (s evalSession) Close() {
	s.client.Close()
	s.Release()
}

// Package dispatch runs a compiled profile: it first plans how each capability,
// guardrail and tier will be honoured, and then takes the steps.
package dispatch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/tenon/tenon/host/internal/chat"
	"github.com/tenon/tenon/host/internal/gate"
	"github.com/tenon/tenon/host/internal/profile/ir"
	"github.com/tenon/tenon/host/internal/toolserver"
	"github.com/tenon/tenon/internal/suggest"
	"github.com/tenon/tenon/sdk/llm"
)

// Models is the chat engine.
type Models interface {
	Model(name string) (chat.Model, error)
	Check(ctx context.Context, req llm.Request) error
	Complete(ctx context.Context, req llm.Request, onText func(string)) (chat.Answer, error)
}

// Config is what tenon.yaml says about running.
type Config struct {
	Servers map[string]toolserver.Config
	// Capabilities says which tools realise each.
	Capabilities map[string]Toolset
	// Acknowledged names locked guardrails that may go unenforced.
	Acknowledged []string
	// Web narrows the web capabilities; its Search and Fetch are ignored.
	Web    llm.WebAccess
	Limits Limits
}

// A Toolset is some of a server's tools.
type Toolset struct {
	Server string
	// Tools is empty for all of them.
	Tools []string
	// ReadOnly vouches for tools that the server does not mark so.
	ReadOnly bool
}

// Limits bound one run, with all that it calls.
type Limits struct {
	Depth, Calls, Turns, ChildTurns int
}

// MaxLimits are Warble's, which a project may only lower.
var MaxLimits = Limits{Depth: 8, Calls: 32, Turns: 40, ChildTurns: 12}

// A Job is a profile to run, and all that it runs with.
type Job struct {
	Profile *ir.Profile
	// Asset returns one of a component's files, unverified.
	Asset func(component string, asset ir.Asset) ([]byte, error)

	Request string
	// Component is the entry to start. If it is empty, the request is routed.
	Component string
	// Slots holds a variant's key by slot name; the empty key removes the slot.
	Slots  map[string]string
	Params map[string]string
	Tiers  map[string]Tier
	// BaseURL is where the default model is, for the tiers that fall back on it.
	BaseURL string
	// WorkDir is where assets land. The default is a temporary folder.
	WorkDir string

	Config   Config
	Models   Models
	Policies gate.Resolver
	Warn     func(string)
	// OnStep, if set, is told of each step as it begins.
	OnStep func(component, step string)
}

// A Refusal is why a job cannot run, or did not finish: the verdict is no.
type Refusal struct {
	// Code is stable: "unsupported", "unroutable", "step_failed",
	// "invalid_result", "budget_exhausted" or "unauthorized_call".
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

func refusef(code, format string, args ...any) error {
	return &Refusal{code, fmt.Sprintf(format, args...)}
}

// A session is a job with what it has opened.
type session struct {
	Job
	components map[string]*ir.Component
	servers    map[string]*toolserver.Server
	temporary  bool // WorkDir is ours to remove
}

func (j Job) open() (*session, error) {
	s := &session{Job: j, components: map[string]*ir.Component{}, servers: map[string]*toolserver.Server{}}
	for i, c := range j.Profile.Components {
		if c.ID == "" {
			return nil, fmt.Errorf("component %d of the IR has no id; compile it again", i+1)
		} else if s.components[c.ID] != nil {
			return nil, fmt.Errorf("the IR has component %q twice; compile it again", c.ID)
		}
		s.components[c.ID] = &j.Profile.Components[i]
	}
	if s.Config.Limits == (Limits{}) {
		s.Config.Limits = MaxLimits
	}
	err := errors.Join(s.checkComponent(), s.checkSlotNames(), s.checkParamNames())
	if s.temporary = s.WorkDir == ""; err == nil && s.temporary {
		s.WorkDir, err = os.MkdirTemp("", "tenon-run-")
	}
	return s, err
}

func (s *session) close() {
	var closing sync.WaitGroup
	for _, server := range s.servers {
		closing.Go(server.Close)
	}
	closing.Wait()
	if s.temporary {
		_ = os.RemoveAll(s.WorkDir) // it holds only copies
	}
}

// entries lists the components that may be started: the chosen one, or all.
func (s *session) entries() (ids []string) {
	for _, c := range s.Profile.Components {
		if c.Entrypoint && (s.Component == "" || s.Component == c.ID) {
			ids = append(ids, c.ID)
		}
	}
	return ids
}

func (s *session) checkComponent() error {
	chosen := s.Component
	if len(s.entries()) > 0 {
		return nil
	}
	s.Component = ""
	switch all := s.entries(); {
	case len(all) == 0:
		return refusef("unsupported", "profile %s has no entry component; mount one without entrypoint: false", s.Profile.Profile)
	case s.components[chosen] != nil:
		return refusef("unsupported", "%s is mounted with entrypoint: false, so only another component can call it%s", chosen, suggest.HintOrList("", all))
	default:
		return fmt.Errorf("profile %s has no component %q%s", s.Profile.Profile, chosen, suggest.HintOrList(chosen, all))
	}
}

// reachable lists the entries and all that they may call, and those called.
func (s *session) reachable(entries []string) (all []*ir.Component, called map[string]bool) {
	ids, called := slices.Clone(entries), map[string]bool{}
	for i := 0; i < len(ids); i++ {
		c := s.components[ids[i]]
		if c == nil {
			continue // the plan reports it
		}
		all = append(all, c)
		for _, step := range c.Steps {
			for _, call := range step.Calls {
				if !called[call.Component] && !slices.Contains(entries, call.Component) {
					ids = append(ids, call.Component)
				}
				called[call.Component] = true
			}
		}
	}
	return all, called
}

// Plan says how the job would run, for each entry that it might start. It calls
// no model, but does start the MCP servers to list their tools.
func (j Job) Plan(ctx context.Context) (*Plan, error) {
	s, err := j.open()
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return &Plan{Components: []*ComponentPlan{}, Refusals: []string{refusal.Message}}, nil
	} else if err != nil {
		return nil, err
	}
	defer s.close()
	return s.plan(ctx, s.entries())
}

// Run routes the request, plans, and takes the steps. There is a result even
// with an error: it holds what came before.
func (j Job) Run(ctx context.Context) (*Result, error) {
	result := &Result{SchemaVersion: 1, Profile: j.Profile.Profile, Steps: []StepRecord{}}
	s, err := j.open()
	if err == nil {
		defer s.close()
		err = s.run(ctx, result)
	}
	result.conclude(err)
	return result, err
}

func (s *session) run(ctx context.Context, result *Result) (err error) {
	if result.Component, result.Candidates, err = s.route(ctx); err != nil {
		return err
	}
	if result.Plan, err = s.plan(ctx, []string{result.Component}); err != nil {
		return err
	}
	if err := result.Plan.refusal(); err != nil {
		return err
	}
	for _, warning := range result.Plan.shortfalls() {
		s.Warn(warning)
	}
	if err := landAssets(result.Plan.assets); err != nil {
		return err
	}
	r := &run{session: s, plan: result.Plan, result: result}
	output, err := r.component(ctx, &frame{ComponentPlan: r.plan.of(result.Component), request: s.Request})
	if err == nil {
		result.accept(s.components[result.Component], output)
	}
	return err
}

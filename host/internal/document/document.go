// Package document runs Markdown files that hold directives.
//
// A pass reads the document and collects its text, up to the first directive
// that has work to do. That work ends in one atomic edit, and a new pass begins.
// So the file on disk is always the whole truth, whoever saved it last.
package document

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/host/internal/chat"
	"github.com/tenon/tenon/host/internal/document/state"
	"github.com/tenon/tenon/host/internal/document/syntax"
	"github.com/tenon/tenon/host/internal/document/workspace"
	"github.com/tenon/tenon/internal/atomicfile"
	"github.com/tenon/tenon/internal/paths"
	"github.com/tenon/tenon/sdk/llm"
)

// Limits on one run.
const (
	maxNesting = 32      // of includes and sources, and of inlines
	maxReads   = 100_000 // of files, in one pass
	maxContent = 256 << 20
	maxPasses  = 100_000
	// maxAsks bounds the calls for one answer, which a choice of @repeat can renew.
	maxAsks = 10
)

// Models is the chat engine.
type Models interface {
	Model(name string) (chat.Model, error)
	Check(ctx context.Context, req llm.Request) error
	Complete(ctx context.Context, req llm.Request, onText func(string)) (chat.Answer, error)
}

// A Job is a document, and all that it runs with.
type Job struct {
	Workspace *workspace.Workspace
	Path      string

	Args    []string
	Defines map[string]string
	Stdin   string

	Models Models
	// Providers maps a provider as written, such as a shell string, to a model.
	Providers map[string]string
	// Decide returns a gate's label for a text, or "" if it abstains.
	Decide func(ctx context.Context, gate, text string) (string, error)
	// BeforeCall, if set, may refuse a call to a model.
	BeforeCall func() error
	// OnText, if set, gets replies as they arrive.
	OnText func(string)
	Warn   func(string)
}

// A Result is what a document holds, and what was done to it.
type Result struct {
	// Text is the items' texts, joined.
	Text  string `json:"text"`
	Items []Item `json:"items"`
	// Pending is the work that Collect found and left.
	Pending []Pending `json:"pending"`
	Calls   int       `json:"calls"`
	// Written lists the files that changed, state included.
	Written []string `json:"written"`
}

// Pending is a directive with work to do.
type Pending struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	Reason string `json:"reason"`
	// Stale is set if it has an answer, but to an earlier question.
	Stale bool `json:"stale"`
}

func (p Pending) String() string {
	return fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Reason)
}

// Run does all of a document's pending work. With an error, the result still
// says what was written.
func (j Job) Run(ctx context.Context) (*Result, error) { return j.start(ctx, true) }

// Collect reads a document. It writes nothing and calls nothing.
func (j Job) Collect(ctx context.Context) (*Result, error) { return j.start(ctx, false) }

// A run is one command's work, on a document and the sources that it executes.
type run struct {
	Job
	ctx      context.Context
	writable bool
	store    state.Store
	result   *Result

	warned, wrote map[string]bool
	// outputs holds the real paths that answers write to.
	outputs map[string]bool
	// states caches answers' state; it is emptied whenever a lock is taken.
	states map[string]*state.Answer
	asks   map[string]int
	// orphans holds, by fingerprint, the replies that are not yet in a document.
	orphans map[string]string
}

func (j Job) start(ctx context.Context, writable bool) (*Result, error) {
	r := &run{
		Job: j, ctx: ctx, writable: writable, store: state.Store{Dir: j.Workspace.Meta()},
		result: &Result{Items: []Item{}, Pending: []Pending{}, Written: []string{}},
		warned: map[string]bool{}, wrote: map[string]bool{}, outputs: map[string]bool{},
		states: map[string]*state.Answer{}, asks: map[string]int{}, orphans: map[string]string{},
	}
	data := map[string]any{"$args": safe(strings.Join(j.Args, " ")), "$stdin": safe(j.Stdin)}
	for i, arg := range j.Args {
		data["$"+strconv.Itoa(i+1)] = safe(arg)
	}
	for name, value := range j.Defines {
		data["$"+name] = safe(value)
	}
	items, err := r.execute(j.Path, data, nil)
	for _, item := range items {
		if item.Role == forward {
			item.Role = System
		}
		r.result.Items = append(r.result.Items, item)
	}
	r.result.Text = Join(items)
	return r.result, err
}

// errUnlocked ends a pass that found work before it had the right to do any.
var errUnlocked = errors.New("the document is not locked")

// execute makes passes over a document until one finds nothing to do. The lock
// is taken only for work, so that a finished project is not touched at all.
func (r *run) execute(path string, data map[string]any, chain []string) ([]Item, error) {
	chain, locked := append(slices.Clip(chain), paths.Real(path)), false
	for range maxPasses {
		if err := r.ctx.Err(); err != nil {
			return nil, err
		}
		p := &pass{run: r, content: newContent(), locked: locked, sources: chain}
		switch err := p.collect(path, data, false); {
		case errors.Is(err, errUnlocked):
			unlock, err := r.store.Lock(r.ctx, path, func() { r.warn("waiting for another run of " + path) })
			if err != nil {
				return nil, err
			}
			defer func() { _ = unlock() }() // it ends with the process in any case
			locked = true
			clear(r.states)
			atomicfile.Sweep(path)
		case !errors.Is(err, errChanged):
			return p.items, err
		}
	}
	return nil, fmt.Errorf("%s still had work after %d edits; run it again to go on", path, maxPasses)
}

func (r *run) warn(message string) {
	if !r.warned[message] {
		r.warned[message] = true
		r.Warn(message)
	}
}

func (r *run) noteWritten(path string) {
	if !r.wrote[path] {
		r.wrote[path], r.result.Written = true, append(r.result.Written, path)
	}
}

func (r *run) save(n *syntax.Node, value any) error {
	delete(r.states, n.UUID)
	r.noteWritten(r.store.Path(n.Name, n.UUID))
	return r.store.Save(n.Name, n.UUID, value)
}

// tolerate takes a damaged state for a missing one, which is rebuilt.
func (r *run) tolerate(err error) error {
	if errors.Is(err, state.ErrDamaged) {
		r.warn(err.Error() + ", so the document alone counts")
		return nil
	}
	return err
}

// Package bindings compiles profiles against binding plugins.
package bindings

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/host/internal/catalog"
	"github.com/tenon/tenon/host/internal/kernel"
	"github.com/tenon/tenon/host/internal/profile"
	"github.com/tenon/tenon/host/internal/profile/disk"
	"github.com/tenon/tenon/host/internal/project"
	"github.com/tenon/tenon/host/internal/registry"
	"github.com/tenon/tenon/internal/fault"
	"github.com/tenon/tenon/internal/names"
	"github.com/tenon/tenon/internal/paths"
	"github.com/tenon/tenon/internal/suggest"
	"github.com/tenon/tenon/internal/text"
	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/binding"
)

// timeout bounds the reading of one context.
const timeout = 2 * time.Minute

// Options says what to compile.
type Options struct {
	// Dir is the folder that holds profile.yml.
	Dir string
	// Components lists more folders of local components, and Hub one of shared ones.
	Components   []string
	Hub, Overlay string
	// Strict turns warnings into faults.
	Strict bool
}

// Compile compiles the profile in a folder. A refusal is profile.Faults, and
// comes with a Result that holds only the warnings.
func Compile(ctx context.Context, c *catalog.Catalog, opts Options) (profile.Result, error) {
	in, err := disk.Open(opts.Dir, opts.Components, opts.Hub, opts.Overlay)
	if err != nil {
		return profile.Result{}, err
	}
	in.Strict, in.Context = opts.Strict, reader{c, in.Dir, timeout}.read
	return profile.Compile(ctx, in)
}

// A reader runs the plugin that a binding names.
type reader struct {
	catalog *catalog.Catalog
	dir     string
	timeout time.Duration
}

func (r reader) read(ctx context.Context, b profile.Binding) (binding.Context, error) {
	plugin, err := r.resolve(ctx, b.Kind)
	if err != nil {
		return binding.Context{}, err
	}
	source := binding.Source{Dir: disk.Real(r.dir), Locator: b.Locator, Extra: b.Extra}
	if source.Options, err = r.catalog.Configure(plugin.Manifest, nil); err != nil {
		return binding.Context{}, err
	}
	plugin.Input, source.Readable = []string{source.Dir}, []string{source.Dir}
	for _, path := range plugin.Grants.Read {
		source.Readable = append(source.Readable, paths.Real(path))
	}
	process, err := r.catalog.Kernel.Acquire(ctx, plugin)
	if err != nil {
		return binding.Context{}, err
	}
	defer process.Release()

	bounded := ctx
	if plugin.Attach == nil { // else it may be waiting at a breakpoint
		var cancel func()
		bounded, cancel = context.WithTimeout(ctx, r.timeout)
		defer cancel()
	}
	read, err := binding.NewClient(process).Read(bounded, source)
	if err == nil {
		err = read.Check()
	}
	if err == nil {
		return read, nil
	} else if ctx.Err() != nil {
		return binding.Context{}, ctx.Err()
	}
	return binding.Context{}, r.explain(plugin, process, err)
}

// resolve takes the kind as an id alone. A profile is not trusted, so it may
// not choose a range, which could reach beyond the lock.
func (r reader) resolve(ctx context.Context, kind string) (plugin kernel.Plugin, err error) {
	valid := names.CheckID(kind) == nil
	if valid {
		if plugin, err = r.catalog.Resolve(ctx, registry.Ref{Kind: binding.Kind, ID: kind}); err == nil {
			return plugin, r.catalog.Kernel.Check(ctx, plugin)
		} else if !errors.Is(err, registry.ErrUnknown) {
			return plugin, err
		}
	}
	kind = text.Clip(kind, 80)
	known, id := r.kinds(ctx), "ID"
	if valid {
		id = kind
	}
	next := suggest.Hint(kind, known)
	if next == "" {
		next = "."
	}
	return plugin, fmt.Errorf(`%w %q%s The known kinds are %s; add another with "tenon plugin add %s/%s --from SOURCE"`,
		profile.ErrUnknownKind, kind, next, strings.Join(known, ", "), binding.Kind, id)
}

func (r reader) kinds(ctx context.Context) (ids []string) {
	all, _ := r.catalog.List(ctx) // this is only for a hint
	for _, p := range all {
		if p.Manifest.Kind == binding.Kind {
			ids = append(ids, p.Manifest.ID)
		}
	}
	return slices.Compact(ids)
}

// explain tells the author's faults from the plugin's.
func (r reader) explain(plugin kernel.Plugin, process *kernel.Process, err error) error {
	if refusal, ok := errors.AsType[*binding.Error](err); ok {
		refusal.Message = process.Redact(refusal.Message)
		if refusal.Outside == "" {
			refusal.Message = process.Explain(refusal.Message)
		}
		if refusal.Message = text.Line(text.Clip(refusal.Message, 2000)); refusal.Outside != "" {
			refusal.Message += r.grantFor(plugin.Manifest.Name(), refusal.Outside)
		}
		return refusal
	}
	if errors.Is(err, sdk.ErrBroken) {
		return fault.External(process.Diagnose(err))
	} else if errors.Is(err, context.DeadlineExceeded) {
		process.Kill()
		return fault.Externalf("%s did not answer within %s; see what it is doing with --log-level debug", plugin.Manifest, r.timeout)
	} else if failure, ok := errors.AsType[*sdk.CallError](err); ok {
		failure.Message = process.Explain(process.Redact(failure.Message))
	}
	return fault.External(fmt.Errorf("%s: %w", plugin.Manifest, err))
}

// grantFor returns the lines of tenon.yaml that let a plugin read a path.
func (r reader) grantFor(name, path string) string {
	base, file := disk.Real("."), "a new "+project.FileName+" in the working directory"
	if p := r.catalog.Project; p != nil {
		base, file = disk.Real(p.Dir), filepath.Join(p.Dir, project.FileName)
		if p.Ceiling != nil {
			file += ", and the path to its ceiling"
		}
	}
	// A path near the project is better relative, since the file is shared.
	if relative, err := filepath.Rel(base, path); err == nil && paths.Within(path, filepath.Dir(base)) && !strings.HasPrefix(relative, "~") {
		path = relative
	}
	return fmt.Sprintf("; to allow it, add this to %s:\nplugins:\n  %s:\n    grant: {read: [%s]}", file, name, strconv.Quote(filepath.ToSlash(path)))
}

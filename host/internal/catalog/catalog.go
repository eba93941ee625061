// Package catalog decides which plugin a name means on this machine.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/go-hclog"

	"github.com/tenon/tenon/host/internal/kernel"
	"github.com/tenon/tenon/host/internal/registry"
	"github.com/tenon/tenon/internal/suggest"
	"github.com/tenon/tenon/internal/versions"
	"github.com/tenon/tenon/sdk/eval"
)

// Kinds lists the kinds of plugin that this host drives.
var Kinds = []string{eval.Kind}

// Config configures a Catalog. It mirrors host.Options, which documents it.
type Config struct {
	BundledDir string
	Home       string
	Logger     hclog.Logger
	Warn       func(string)
}

// A Catalog resolves plugins, and owns the kernel that runs them.
type Catalog struct {
	Kernel *kernel.Kernel
	Warn   func(string)
}

// Open returns a catalog. It starts nothing.
func Open(config Config) (*Catalog, error) {
	bundledDir, err := findBundledDir(config.BundledDir)
	if err != nil {
		return nil, fmt.Errorf("cannot find the bundled plugins: %w", err)
	}
	c := &Catalog{Warn: config.Warn}
	if c.Warn == nil {
		c.Warn = func(string) {}
	}
	c.Kernel = kernel.New(kernel.Config{BundledDir: bundledDir, CacheDir: findHome(config.Home).cache, Logger: config.Logger})
	return c, nil
}

func findBundledDir(dir string) (string, error) {
	if dir != "" {
		return filepath.Abs(dir)
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	return filepath.Dir(self), err
}

// Close stops every plugin.
func (c *Catalog) Close() error { return c.Kernel.Close() }

// List returns every plugin that can be used, sorted by name and version.
func (c *Catalog) List(ctx context.Context) ([]kernel.Plugin, error) {
	var all []kernel.Plugin
	for _, kind := range Kinds {
		plugins, err := c.Kernel.Bundled(ctx, kind)
		if errors.Is(err, kernel.ErrNotBundled) {
			c.Warn(err.Error())
		} else if err != nil {
			return nil, err
		}
		all = append(all, plugins...)
	}
	slices.SortFunc(all, func(a, b kernel.Plugin) int {
		return cmp.Or(cmp.Compare(a.Manifest.Name(), b.Manifest.Name()), versions.Compare(a.Manifest.Version, b.Manifest.Version))
	})
	return all, nil
}

// ParseRef reads a name whose kind may be left out where only one has that id.
func (c *Catalog) ParseRef(ctx context.Context, name string) (registry.Ref, error) {
	ref, err := registry.ParseRef(name, "")
	if err != nil || slices.Contains(Kinds, ref.Kind) {
		return ref, err
	}
	if ref.Kind != "" {
		return ref, fmt.Errorf("%w %s: there is no kind %q%s", registry.ErrUnknown, ref.Name(), ref.Kind, suggest.HintOrList(ref.Kind, Kinds))
	}
	all, err := c.List(ctx)
	if err != nil {
		return ref, err
	}
	var ids []string
	for _, p := range all {
		ids = append(ids, p.Manifest.ID)
		if p.Manifest.ID != ref.ID {
			continue
		}
		if ref.Kind != "" && ref.Kind != p.Manifest.Kind {
			return ref, fmt.Errorf("%q could be %s or %s; say which", ref.ID, ref.Name(), p.Manifest.Name())
		}
		ref.Kind = p.Manifest.Kind
	}
	if ref.Kind == "" {
		return ref, fmt.Errorf("%w %s%s", registry.ErrUnknown, ref.ID, suggest.HintOrList(ref.ID, slices.Compact(ids)))
	}
	return ref, nil
}

// Resolve returns the plugin that ref means.
func (c *Catalog) Resolve(ctx context.Context, ref registry.Ref) (kernel.Plugin, error) {
	bundled, err := c.Kernel.Bundled(ctx, ref.Kind)
	if err != nil {
		return kernel.Plugin{}, err
	}
	return registry.Resolve(ref, bundled)
}

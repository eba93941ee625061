package catalog

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/host/internal/project"
	"github.com/tenon/tenon/host/internal/registry/lock"
	"github.com/tenon/tenon/host/internal/registry/store"
	"github.com/tenon/tenon/internal/atomicfile"
	"github.com/tenon/tenon/internal/paths"
)

const parallelInstalls = 4

// A Change is what a command did about one plugin.
type Change struct {
	Name string `json:"name"`
	// From and To are the locked versions before and after; empty for none.
	From   string `json:"from"`
	To     string `json:"to"`
	Source string `json:"source"`
	// Fetched is true if the plugin was put in the store, or repaired there.
	Fetched bool `json:"fetched"`
}

// exclusively runs an edit on the files as they are now, with other tenon
// processes kept from editing the same project.
func (c *Catalog) exclusively(ctx context.Context, edit func() ([]Change, error)) ([]Change, error) {
	if c.config.Locked {
		return nil, fmt.Errorf("this would change %s, which --locked (or TENON_LOCKED) forbids", lock.FileName)
	}
	dir := c.config.Dir
	if c.Project != nil {
		dir = c.Project.Dir
	}
	// A read-only home leaves the edit unguarded, but each write is still atomic.
	if c.home.cache != "" && os.MkdirAll(c.home.cache, 0o700) == nil {
		guard := flock.New(filepath.Join(c.home.cache, fmt.Sprintf("project-%.8x.lock", sha256.Sum256([]byte(paths.Real(dir))))))
		if _, err := guard.TryLockContext(ctx, 20*time.Millisecond); err != nil && ctx.Err() != nil {
			return nil, err
		}
		defer guard.Close()
	}
	if err := c.load(); err != nil {
		return nil, err
	}
	return edit()
}

// repin returns the lock that the project needs, choosing anew for the named
// plugins where their pins do not fit or are to move. A bundled plugin without
// a fitting pin always gets one, since that takes no request and no consent.
func (c *Catalog) repin(ctx context.Context, names []string, move bool, consent Consent) (lock.Pins, error) {
	pins := lock.Pins{}
	for _, name := range c.declaredNames() {
		declared := c.Project.Plugins[name]
		pin, unfit := c.pinFor(declared)
		named := slices.Contains(names, name)
		if named && move || unfit != nil && (named || declared.Source == "") {
			var err error
			if pin, err = c.choose(ctx, declared, pin, move, consent); err != nil {
				return nil, err
			}
		}
		if pin.Version != "" {
			pins[name] = pin
		}
	}
	return pins, nil
}

func (c *Catalog) declaredNames() []string { return slices.Sorted(maps.Keys(c.Project.Plugins)) }

// provide makes sure that each named plugin is here as pinned, and reports on
// those and on every pin that changes.
func (c *Catalog) provide(ctx context.Context, pins lock.Pins, names []string) ([]Change, error) {
	changes := []Change{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(append(pins.Names(), c.pins.Names()...)))) {
		if old, pin := c.pins[name], pins[name]; slices.Contains(names, name) || old.Version != pin.Version {
			changes = append(changes, Change{Name: name, From: old.Version, To: pin.Version, Source: pin.Source})
		}
	}
	faults := make([]error, len(changes))
	var installs errgroup.Group
	installs.SetLimit(parallelInstalls)
	for i, change := range changes {
		if pin, ok := pins[change.Name]; ok {
			installs.Go(func() error {
				changes[i].Fetched, faults[i] = c.provideOne(ctx, c.Project.Plugins[change.Name], pin)
				return nil
			})
		}
	}
	_ = installs.Wait()
	return changes, errors.Join(faults...)
}

func (c *Catalog) provideOne(ctx context.Context, declared project.Plugin, pin lock.Pin) (fetched bool, err error) {
	if pin.Source == lock.Bundled {
		_, err := c.pinnedBundled(ctx, declared.Ref, pin)
		return false, err
	}
	err = c.verify(declared.Ref.Name(), pin)
	if errors.Is(err, store.ErrDamaged) {
		c.Warn(fmt.Sprintf("%s@%s is damaged in the store; fetching it again", declared.Ref.Name(), pin.Version))
	} else if !errors.Is(err, store.ErrNotInstalled) {
		return false, err
	}
	return true, c.download(ctx, declared, pin)
}

// commit provides the plugins and only then writes the files, so that a
// failure changes neither. The lock goes first: if the second write never
// happens, a pin too many is harmless and the next install drops it.
func (c *Catalog) commit(ctx context.Context, pins lock.Pins, names []string, saveProject bool) ([]Change, error) {
	changes, err := c.provide(ctx, pins, names)
	if err != nil {
		return nil, err
	}
	data, err := pins.Marshal()
	if err != nil {
		return nil, err
	}
	if old, _ := c.pins.Marshal(); c.pins == nil || !bytes.Equal(old, data) {
		if err := atomicfile.Write(lockPath(c.Project), data, 0o666); err != nil {
			return nil, err
		}
	}
	c.pins = pins
	if saveProject {
		err = c.Project.Save()
	}
	return changes, err
}

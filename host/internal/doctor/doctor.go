package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/host/internal/catalog"
	"github.com/tenon/tenon/host/internal/gate"
	"github.com/tenon/tenon/host/internal/kernel"
	"github.com/tenon/tenon/host/internal/parts"
	"github.com/tenon/tenon/host/internal/project"
	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/llm"
)

// Examine makes every check. It fetches nothing and calls no model.
func (r *Report) Examine(ctx context.Context, p parts.Parts) {
	c := p.Catalog
	c.Offline = true
	if c.Project == nil {
		r.Add("project", "", `there is no tenon.yaml, so nothing is pinned; "tenon init" writes one`, nil)
	} else {
		r.Add("project", "", c.Project.Path, nil)
	}
	r.checkStore(ctx, c)
	if e := c.Sandbox.Describe(); !c.Sandbox.Confines() {
		r.add(Check{"sandbox", string(e.Mode), "warning", "not enforced: " + strings.Join(e.NotEnforced, "; ")})
	} else {
		r.Add("sandbox", string(e.Mode), "enforced: "+strings.Join(e.Enforced, "; "), nil)
	}
	r.checkPlugins(ctx, c)
	if path, err := exec.LookPath("git"); err != nil {
		r.add(Check{"program", "git", "warning", "it is not on PATH; --changed-since, git URLs and --commit need it"})
	} else {
		r.Add("program", "git", path, nil)
	}
	if c.Project != nil {
		r.checkModels(ctx, p)
		r.checkServers(c.Project)
		for _, name := range slices.Sorted(maps.Keys(c.Project.Gates)) {
			_, err := gate.Open(ctx, c.Project.Gates[name], p.Policies)
			r.Add("gate", name, "it loads", err)
		}
	}
}

func (r *Report) checkStore(ctx context.Context, c *catalog.Catalog) {
	home := filepath.Dir(catalog.LedgerPath(""))
	err := os.MkdirAll(home, 0o700)
	if err == nil {
		var probe string
		if probe, err = os.MkdirTemp(home, ".doctor"); err == nil {
			err = os.Remove(probe)
		}
	}
	if err != nil {
		err = fmt.Errorf("%w; set TENON_HOME to a folder that you can write to", err)
	}
	r.Add("store", "", home+" is writable", err)
	checks, err := c.Verify(ctx)
	if err != nil {
		r.Add("lock", "", "", err)
	}
	for _, check := range checks {
		if err = nil; check.Problem != nil {
			err = errors.New(*check.Problem)
		}
		r.Add("lock", check.Name+"@"+check.Version, "", err)
	}
}

func (r *Report) checkPlugins(ctx context.Context, c *catalog.Catalog) {
	for _, kind := range catalog.Kinds {
		if _, err := c.Kernel.Bundled(ctx, kind); err != nil {
			r.Add("plugin", kind, "", err)
		}
	}
	plugins, err := c.List(ctx)
	if err != nil {
		r.Add("plugin", "", "", err)
	}
	for _, plugin := range plugins {
		r.Add("plugin", plugin.Manifest.String(), "it starts", start(ctx, c, plugin))
	}
}

// start launches a listed plugin as a job would. One that is not bundled is
// resolved first, so that the lock and its grants apply.
func start(ctx context.Context, c *catalog.Catalog, plugin kernel.Plugin) (err error) {
	if plugin.Source == kernel.SourceBundled {
		plugin.Grants, err = c.Permit(plugin.Manifest, sdk.Permissions{})
	} else if ref, parseErr := c.ParseRef(ctx, plugin.Manifest.Name()); parseErr != nil {
		return parseErr
	} else if plugin, err = c.Resolve(ctx, ref); err != nil {
		return err
	}
	if err == nil {
		err = c.Kernel.Check(ctx, plugin)
	}
	if err != nil {
		return err
	}
	process, err := c.Kernel.Start(ctx, plugin)
	if err == nil {
		process.Release()
	}
	return err
}

// checkModels looks for each alias's key. It says only whether one is set.
func (r *Report) checkModels(ctx context.Context, p parts.Parts) {
	models := p.Catalog.Project.Models
	for _, alias := range slices.Sorted(maps.Keys(models)) {
		model := models[alias]
		plugin, err := p.Catalog.Resolve(ctx, model.Vendor)
		if err == nil {
			err = p.Chat.Check(ctx, llm.Request{Model: alias})
		}
		keys := slices.DeleteFunc(slices.Clone(plugin.Grants.Env), func(name string) bool {
			return !strings.HasSuffix(name, "_KEY") && !strings.HasSuffix(name, "_TOKEN")
		})
		set := slices.IndexFunc(keys, func(name string) bool { return os.Getenv(name) != "" })
		switch {
		case set >= 0:
			r.Add("model", alias, model.String()+", with "+keys[set], err)
		case err != nil || len(keys) == 0 || model.BaseURL != "" || model.Vendor.ID == "openai-compatible":
			r.Add("model", alias, model.String()+", with no key", err)
		default:
			r.Add("model", alias, "", fmt.Errorf("%s has no key; set %s", model, strings.Join(keys, " or ")))
		}
	}
}

func (r *Report) checkServers(p *project.Project) {
	for _, name := range slices.Sorted(maps.Keys(p.Run.Servers)) {
		server := p.Run.Servers[name]
		where, err := server.URL, error(nil)
		if server.URL == "" {
			program := server.Command[0]
			if strings.ContainsAny(program, `/\`) && !filepath.IsAbs(program) {
				program = filepath.Join(p.Dir, program)
			}
			where, err = exec.LookPath(program)
		} else if server.TokenEnv != "" && os.Getenv(server.TokenEnv) == "" {
			err = fmt.Errorf("it has no token; set %s", server.TokenEnv)
		}
		r.Add("MCP server", name, where, err)
	}
}

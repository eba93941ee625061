// Package dbt is the binding for a dbt project, by the artifacts that dbt writes.
package dbt

import (
	"context"
	_ "embed"
	"path"
	"path/filepath"

	"github.com/tenon/tenon/plugins/binding/internal/jsonfile"
	"github.com/tenon/tenon/plugins/binding/internal/locate"
	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/binding"
)

// maxArtifact bounds time and not memory, since artifacts are streamed.
const maxArtifact = 4 << 30

//go:embed plugin.yaml
var manifest []byte

// Plugin returns binding/dbt.
func Plugin() sdk.Plugin { return binding.Plugin(manifest, reader{}) }

type reader struct{}

func (reader) Read(ctx context.Context, s binding.Source) (binding.Context, error) {
	file, err := locate.Project(s, `run "dbt docs generate" or "dbt parse" there`, "target/manifest.json", "manifest.json")
	if err != nil {
		return binding.Context{}, err
	}
	catalog, hasCatalog, err := locate.Optional(s, file.Key, path.Join(path.Dir(filepath.ToSlash(file.Name)), "catalog.json"))
	if err != nil {
		return binding.Context{}, err
	}
	p := &project{byID: map[string]*resource{}}
	if err = p.readManifest(ctx, file); err == nil && hasCatalog {
		err = p.readCatalog(ctx, catalog)
	}
	if err != nil {
		return jsonfile.AsParseError(err)
	}
	return p.context(), nil
}

// Package mdl is the binding for a Wren MDL manifest.
package mdl

import (
	"context"
	_ "embed"

	"github.com/tenon/tenon/plugins/binding/internal/jsonfile"
	"github.com/tenon/tenon/plugins/binding/internal/locate"
	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/binding"
)

const maxManifest = 256 << 20

//go:embed plugin.yaml
var manifest []byte

// Plugin returns binding/mdl.
func Plugin() sdk.Plugin { return binding.Plugin(manifest, reader{}) }

type reader struct{}

func (reader) Read(ctx context.Context, s binding.Source) (binding.Context, error) {
	file, err := locate.Project(s, "build the Wren project first, or name its manifest", "target/mdl.json", "mdl.json")
	if err != nil {
		return binding.Context{}, err
	}
	var l layer
	err = file.Read(ctx, maxManifest, l.read)
	if !l.recognised && jsonfile.SyntaxHeld(err) {
		return binding.Context{}, &binding.Error{Key: file.Key, Message: file.Name + ` is not an MDL manifest: it has no "catalog", "models" or "cubes"; name the mdl.json that Wren builds`}
	}
	if err != nil {
		return jsonfile.AsParseError(err)
	}
	c := l.project()
	l.addLineage(&c)
	return c, nil
}

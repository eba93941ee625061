// Package prepared is the binding for a context that another tool has projected.
package prepared

import (
	"context"
	_ "embed"

	"github.com/tenon/tenon/plugins/binding/internal/jsonfile"
	"github.com/tenon/tenon/plugins/binding/internal/locate"
	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/binding"
)

const maxDocument = 64 << 20

//go:embed plugin.yaml
var manifest []byte

// Plugin returns binding/prepared.
func Plugin() sdk.Plugin { return binding.Plugin(manifest, reader{}) }

type reader struct{}

func (reader) Read(ctx context.Context, s binding.Source) (binding.Context, error) {
	const key = "document"
	keys, err := locate.Keys(s, key)
	if err != nil {
		return binding.Context{}, err
	}
	if _, given := keys[key]; !given {
		return binding.Context{}, &binding.Error{Key: key, Message: `a prepared binding needs "document"; add the path of its JSON file, such as context/context.json`}
	}
	file, err := locate.Path(s, key, keys[key])
	if err != nil {
		return binding.Context{}, err
	}
	var c binding.Context
	err = file.Read(ctx, maxDocument, func(r *jsonfile.Reader) error { return document{r}.context(&c) })
	return c, err
}

// Package external is the binding for a context that lives elsewhere.
package external

import (
	"context"
	_ "embed"

	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/binding"
)

//go:embed plugin.yaml
var manifest []byte

// Plugin returns binding/external.
func Plugin() sdk.Plugin { return binding.Plugin(manifest, reader{}) }

type reader struct{}

// Read takes any locator and any keys: they mean something only to that other place.
func (reader) Read(context.Context, binding.Source) (binding.Context, error) {
	return binding.Context{Declined: []string{binding.AllPredicates}}, nil
}

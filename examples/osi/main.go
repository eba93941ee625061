// Command osi is a tenon plugin that reads a semantic layer in the Open
// Semantic Interchange format.
package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/binding"
)

//go:embed plugin.yaml
var manifest []byte

const maxSize = 16 << 20

func main() {
	sdk.Serve(binding.Plugin(manifest, reader{}))
}

type reader struct{}

func (reader) Read(_ context.Context, s binding.Source) (binding.Context, error) {
	var extra map[string]any
	if err := s.Extra.Decode(&extra); err != nil {
		return binding.Context{}, err
	}
	if keys := slices.Sorted(maps.Keys(extra)); len(keys) > 0 {
		return binding.Context{}, &binding.Error{Key: keys[0], Message: fmt.Sprintf("an osi binding has no key %q; remove it", keys[0])}
	}
	text, err := s.ReadText(maxSize, s.Locator)
	if err != nil {
		return binding.Context{}, err
	}
	models, err := parse(s.Locator, text)
	if errors.Is(err, errNotOSI) {
		return binding.Context{}, &binding.Error{Key: "project", Message: s.Locator + ` has no "semantic_model"; name a YAML file in the OSI format`}
	} else if err != nil {
		return binding.Context{ParseError: err.Error()}, nil //nolint:nilerr // that is a verdict on the context, not a failure
	}
	return project(models), nil
}

// Package openai is the llm vendor for OpenAI's Responses API.
package openai

import (
	"context"
	_ "embed"

	openaisdk "github.com/openai/openai-go/v3"

	"github.com/tenon/tenon/plugins/llm/internal/openaiapi"
	"github.com/tenon/tenon/plugins/llm/internal/remote"
	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/llm"
)

const id = "openai"

//go:embed plugin.yaml
var manifest []byte

// Plugin returns llm/openai.
func Plugin() sdk.Plugin {
	return llm.Plugin(manifest, newVendor(), llm.Tools, llm.Schema, llm.WebSearch, llm.WebAllowList, llm.WebBlockList, llm.WebMaxUses)
}

type vendor struct{ openaiapi.Endpoint }

func newVendor() *vendor {
	return &vendor{openaiapi.Endpoint{
		Vendor:       remote.Vendor{Name: id, KeyVariable: "OPENAI_API_KEY"},
		URLVariables: []string{"OPENAI_BASE_URL"},
		DefaultURL:   "https://api.openai.com/v1",
		Path:         "responses",
		Options:      openaisdk.DefaultClientOptions(), // the organisation, the project and extra headers
	}}
}

func (v *vendor) Complete(ctx context.Context, req llm.Request, emit func(string)) (llm.Reply, error) {
	if err := v.checkWeb(req); err != nil {
		return llm.Reply{}, err
	}
	body, err := newBody(req)
	if err != nil {
		return llm.Reply{}, err
	}
	return v.Post(ctx, req, body, &parser{emit: emit}, emit)
}

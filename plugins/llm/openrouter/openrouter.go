// Package openrouter is the llm vendor for OpenRouter.
package openrouter

import (
	"context"
	_ "embed"

	"github.com/tenon/tenon/plugins/llm/internal/chatwire"
	"github.com/tenon/tenon/plugins/llm/internal/openaiapi"
	"github.com/tenon/tenon/plugins/llm/internal/remote"
	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/llm"
)

const id = "openrouter"

//go:embed plugin.yaml
var manifest []byte

var endpoint = openaiapi.Endpoint{
	Vendor:       remote.Vendor{Name: id, KeyVariable: "OPENROUTER_API_KEY"},
	URLVariables: []string{"OPENROUTER_BASE_URL"},
	DefaultURL:   "https://openrouter.ai/api/v1",
	Path:         chatwire.Path,
}

// Plugin returns llm/openrouter.
func Plugin() sdk.Plugin {
	return llm.Plugin(manifest, vendor{}, llm.Tools, llm.Schema, llm.WebSearch, llm.WebFetch, llm.WebAllowList, llm.WebBlockList, llm.WebMaxUses)
}

type vendor struct{}

type body struct {
	chatwire.Body
	Plugins  []pluginSwitch `json:"plugins,omitempty"`
	Provider routing        `json:"provider,omitzero"`
}

type routing struct {
	// RequireParameters keeps a request from providers that would ignore its schema.
	RequireParameters bool `json:"require_parameters"`
}

func (vendor) Complete(ctx context.Context, req llm.Request, emit func(string)) (llm.Reply, error) {
	if err := checkWeb(req); err != nil {
		return llm.Reply{}, err
	}
	chat, err := chatwire.NewBody(id, req)
	if err != nil {
		return llm.Reply{}, err
	}
	b := body{Body: chat, Provider: routing{RequireParameters: len(req.Schema) > 0}}
	b.addWeb(req.Web)
	return endpoint.Post(ctx, req, b, chatwire.NewParser(id, emit), emit)
}

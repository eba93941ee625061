package plugintest

import (
	"context"

	"github.com/tenon/tenon/sdk"
	"github.com/tenon/tenon/sdk/llm"
)

// An LLMInput is a request, and a user's settings for the vendor.
type LLMInput struct {
	// Request's BaseURL is usually that of an httptest.Server.
	Request llm.Request
	// Options are as a user would write them in tenon.yaml. They replace those of Request.
	Options map[string]any
	// OnText, if set, gets the reply's text as it arrives.
	OnText func(string)
}

// LLM has a vendor's plugin complete one request. The reply is as the plugin
// sent it. The vendor's own error or panic is an *llm.Error.
func LLM(ctx context.Context, p sdk.Plugin, in LLMInput) (_ llm.Reply, err error) {
	if in.Request.Options, err = configure(p, llm.Kind, in.Options); err != nil {
		return llm.Reply{}, err
	}
	conn, stop, err := connect(p.Register, nil)
	if err != nil {
		return llm.Reply{}, err
	}
	defer stop()
	return llm.NewClient(conn).Complete(ctx, in.Request, func(text string) {
		if text != "" && in.OnText != nil {
			in.OnText(text)
		}
	})
}

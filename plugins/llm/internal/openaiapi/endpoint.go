// Package openaiapi holds what OpenAI's two wires, Responses and chat
// completions, have in common. The SDK carries requests and splits streams into
// events. The JSON is read here, since the SDK's types drop what other vendors add.
package openaiapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/tenon/tenon/plugins/llm/internal/remote"
	"github.com/tenon/tenon/sdk/llm"
)

// An Endpoint is where a vendor takes requests.
type Endpoint struct {
	remote.Vendor
	KeyOptional bool
	// URLVariables give the base URL when a request does not; the first that is set wins.
	URLVariables []string
	DefaultURL   string
	Path         string
	Options      []option.RequestOption
}

// Post sends a body once, and has the parser read the response. It passes signs
// of life to emit; text is the parser's to pass on.
func (e *Endpoint) Post(ctx context.Context, req llm.Request, body any, parser Parser, emit func(string)) (llm.Reply, error) {
	base, err := e.baseURL(req)
	if err != nil {
		return llm.Reply{}, err
	}
	key, err := e.Key()
	if err != nil && !e.KeyOptional {
		return llm.Reply{}, err
	}
	data, err := json.Marshal(body)
	if err != nil {
		return llm.Reply{}, &llm.Error{Kind: llm.BadRequest, Message: fmt.Sprintf("the request for %s cannot be encoded: %v; check its schemas and its temperature", e.Name, err)}
	}

	// NewClient would add OpenAI's variables, whoever the vendor is. The
	// connections belong to remote.Client, so this value costs nothing to make.
	client := openai.Client{Options: slices.Concat(e.Options, []option.RequestOption{
		option.WithHTTPClient(remote.Client), option.WithMaxRetries(0), option.WithBaseURL(base), option.WithAPIKey(key),
	})}
	var resp *http.Response
	err = client.Post(ctx, e.Path, data, &resp)
	switch {
	case resp != nil && resp.StatusCode >= 400, err == nil && resp.StatusCode >= 300:
		return llm.Reply{}, e.Rejected(resp)
	case err != nil:
		return llm.Reply{}, e.Transport(err)
	}
	err = e.read(resp, req.Stream, parser, emit)
	return parser.Reply(), err
}

func (e *Endpoint) baseURL(req llm.Request) (string, error) {
	base := req.BaseURL
	for _, variable := range e.URLVariables {
		base = cmp.Or(base, strings.TrimSpace(os.Getenv(variable)))
	}
	base = cmp.Or(base, e.DefaultURL)
	problem := "needs the server's address"
	if base != "" {
		if u, err := url.Parse(base); err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") {
			return base, nil
		}
		problem = "was given an address that is not an http or https URL" // not quoted: it may hold a password
	}
	return "", &llm.Error{Kind: llm.Setup, Message: fmt.Sprintf("%s %s; set %s, or the model's base_url in tenon.yaml, to one such as %s",
		e.Name, problem, e.URLVariables[0], cmp.Or(e.DefaultURL, "http://127.0.0.1:8080/v1"))}
}

// DamagedOpaque is the error for a vendor's own turn that came back altered.
func DamagedOpaque(vendor string, index int, cause error) error {
	return &llm.Error{Kind: llm.BadRequest, Message: fmt.Sprintf("message %d is not a turn that %s made: %v; pass replies back unchanged", index+1, vendor, cause)}
}

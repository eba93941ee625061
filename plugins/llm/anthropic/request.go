package anthropic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tenon/tenon/sdk/llm"
)

// defaultMaxTokens is for requests without a bound, which the API requires.
const defaultMaxTokens = 8192

type request struct {
	Model        string        `json:"model"`
	MaxTokens    int           `json:"max_tokens"`
	System       []textBlock   `json:"system,omitempty"`
	Messages     []turn        `json:"messages"`
	Tools        []tool        `json:"tools,omitempty"`
	ToolChoice   toolChoice    `json:"tool_choice,omitzero"`
	OutputConfig *outputConfig `json:"output_config,omitempty"`
	Temperature  *float64      `json:"temperature,omitempty"`
	Stream       bool          `json:"stream,omitempty"`
}

// A tool is the caller's if it has no Type, and else the vendor's.
type tool struct {
	Type           string          `json:"type,omitempty"`
	Name           string          `json:"name"`
	Description    string          `json:"description,omitempty"`
	InputSchema    json.RawMessage `json:"input_schema,omitempty"`
	MaxUses        int             `json:"max_uses,omitempty"`
	AllowedDomains []string        `json:"allowed_domains,omitempty"`
	BlockedDomains []string        `json:"blocked_domains,omitempty"`
	Citations      toggle          `json:"citations,omitzero"`
}

type toggle struct {
	Enabled bool `json:"enabled"`
}

type toolChoice struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
}

type outputConfig struct {
	Format outputFormat `json:"format"`
}

type outputFormat struct {
	Type   string          `json:"type"`
	Schema json.RawMessage `json:"schema"`
}

func encodeRequest(req llm.Request, history *conversation) ([]byte, error) {
	out := request{
		Model:       req.Model,
		MaxTokens:   cmp.Or(req.MaxTokens, defaultMaxTokens),
		System:      history.system,
		Messages:    history.turns,
		Temperature: req.Temperature,
		Stream:      req.Stream,
	}
	var err error
	if out.Tools, err = webTools(req, history); err != nil {
		return nil, err
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{Name: t.Name, Description: t.Description, InputSchema: jsonOr(t.Parameters, `{"type":"object"}`)})
	}
	if out.ToolChoice, err = chooseTool(req); err != nil {
		return nil, err
	}
	if len(req.Schema) > 0 {
		out.OutputConfig = &outputConfig{outputFormat{Type: "json_schema", Schema: req.Schema}}
	}
	body, err := marshal(out)
	if err != nil {
		return nil, &llm.Error{Kind: llm.BadRequest, Message: fmt.Sprintf("a schema or a tool call's arguments are not JSON: %v", err)}
	}
	return body, nil
}

func chooseTool(req llm.Request) (toolChoice, error) {
	switch {
	case !req.RequireTool:
		return toolChoice{}, nil
	case !req.Web.Enabled():
		return toolChoice{Type: "any"}, nil
	case len(req.Tools) == 1: // a search would satisfy "any"
		return toolChoice{Type: "tool", Name: req.Tools[0].Name}, nil
	}
	return toolChoice{}, api.Unsupported("cannot require one of several tools while web access is on; offer one tool, or turn web access off")
}

func jsonOr(value json.RawMessage, fallback string) json.RawMessage {
	if len(value) == 0 || string(value) == "null" {
		return json.RawMessage(fallback)
	}
	return value
}

// marshal is json.Marshal without the escaping of HTML, which would rewrite
// the vendor's blocks.
func marshal(v any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

package openai

import (
	"encoding/json"
	"regexp"

	"github.com/tenon/tenon/plugins/llm/internal/openaiapi"
	"github.com/tenon/tenon/sdk/llm"
)

// withoutReasoning matches the models that may reject a request for encrypted reasoning.
var withoutReasoning = regexp.MustCompile(`^(ft:)?(gpt-[34]|chatgpt-)|-chat(-|$)`)

type body struct {
	Model           string      `json:"model"`
	Input           []any       `json:"input"`
	Tools           []any       `json:"tools,omitempty"`
	ToolChoice      any         `json:"tool_choice,omitempty"`
	MaxToolCalls    int         `json:"max_tool_calls,omitempty"`
	Text            *textConfig `json:"text,omitempty"`
	MaxOutputTokens int         `json:"max_output_tokens,omitempty"`
	Temperature     *float64    `json:"temperature,omitempty"`
	Include         []string    `json:"include,omitempty"`
	Stream          bool        `json:"stream"`
	// Store stays false: the caller keeps the conversation, not the vendor.
	Store bool `json:"store"`
}

type textConfig struct {
	Format format `json:"format"`
}

type format struct {
	Type string `json:"type"`
	openaiapi.SchemaFormat
}

type functionTool struct {
	Type string `json:"type"`
	openaiapi.Function
	// Strict stays false: the default makes optional parameters required.
	Strict bool `json:"strict"`
}

type object = map[string]any

func newBody(req llm.Request) (body, error) {
	b := body{Model: req.Model, MaxOutputTokens: req.MaxTokens, Temperature: req.Temperature, Stream: req.Stream}
	for i, m := range req.Messages {
		if err := b.addMessage(m); err != nil {
			return body{}, openaiapi.DamagedOpaque(id, i, err)
		}
	}
	for _, tool := range req.Tools {
		b.Tools = append(b.Tools, functionTool{Type: "function", Function: openaiapi.NewFunction(tool)})
	}
	if req.RequireTool {
		b.ToolChoice = requireTool(req)
	}
	if len(req.Schema) > 0 {
		b.Text = &textConfig{format{"json_schema", openaiapi.NewSchemaFormat(req.Schema)}}
	}
	if !withoutReasoning.MatchString(req.Model) {
		b.Include = append(b.Include, "reasoning.encrypted_content")
	}
	if req.Web.Search {
		b.addSearch(req.Web)
	}
	return b, nil
}

// requireTool lists the caller's tools where a search would satisfy "required".
func requireTool(req llm.Request) any {
	if !req.Web.Search {
		return "required"
	}
	tools := make([]object, len(req.Tools))
	for i, tool := range req.Tools {
		tools[i] = object{"type": "function", "name": tool.Name}
	}
	return object{"type": "allowed_tools", "mode": "required", "tools": tools}
}

func (b *body) addMessage(m llm.Message) error {
	switch {
	case m.Opaque != nil && m.Opaque.Vendor == id:
		var items []json.RawMessage
		if err := json.Unmarshal(m.Opaque.Data, &items); err != nil {
			return err
		}
		for _, item := range items {
			b.Input = append(b.Input, item)
		}
		return nil
	case m.Role == llm.ToolResult:
		b.Input = append(b.Input, object{"type": "function_call_output", "call_id": m.ToolCallID, "output": openaiapi.ResultText(m)})
	case m.Text != "" || len(m.ToolCalls) == 0:
		b.Input = append(b.Input, object{"role": m.Role, "content": m.Text})
	}
	for _, call := range m.ToolCalls {
		arguments, _ := openaiapi.Arguments(string(call.Arguments))
		b.Input = append(b.Input, object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": string(arguments)})
	}
	return nil
}

package openaiapi

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/sdk/llm"
)

// A Function declares a tool that the caller runs.
type Function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

// NewFunction declares a tool. One without a schema takes no arguments.
func NewFunction(tool llm.Tool) Function {
	if len(tool.Parameters) == 0 {
		tool.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return Function(tool)
}

// Arguments returns a call's arguments as JSON, which a model need not have
// written. A call without any may come as an empty string.
func Arguments(text string) (arguments json.RawMessage, valid bool) {
	arguments = json.RawMessage(cmp.Or(strings.TrimSpace(text), "{}"))
	return arguments, json.Valid(arguments)
}

// ResultText returns a tool's result. Neither wire has a flag for a failure,
// so the text has to say it.
func ResultText(m llm.Message) string {
	if m.IsError {
		return "Error: " + m.Text
	}
	return m.Text
}

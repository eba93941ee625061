package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/plugins/llm/internal/openaiapi"
	"github.com/tenon/tenon/sdk/llm"
)

// A parser builds one reply, as an openaiapi.Parser.
type parser struct {
	emit func(string)

	text   strings.Builder
	output output
	usage  llm.Usage
	stop   llm.StopReason
	opaque *llm.Opaque
}

type response struct {
	Status            string            `json:"status"`
	Output            []json.RawMessage `json:"output"`
	Error             json.RawMessage   `json:"error"`
	IncompleteDetails struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Usage struct {
		InputTokens  int `json:"input_tokens"`
		OutputTokens int `json:"output_tokens"`
	} `json:"usage"`
	ToolUsage struct {
		WebSearch struct {
			Requests int `json:"num_requests"`
		} `json:"web_search"`
	} `json:"tool_usage"`
}

func (p *parser) Event(data []byte) (last bool, err error) {
	var event struct {
		Type     string          `json:"type"`
		Delta    json.RawMessage `json:"delta"`
		Item     json.RawMessage `json:"item"`
		Response json.RawMessage `json:"response"`
		Error    json.RawMessage `json:"error"`
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return false, err
	}
	switch event.Type {
	case "response.output_text.delta", "response.refusal.delta":
		var text string
		err = json.Unmarshal(event.Delta, &text)
		p.addText(text)
	case "response.output_item.done":
		err = p.output.add(event.Item)
	case "response.completed", "response.incomplete", "response.failed":
		return true, p.Whole(event.Response)
	default:
		// An error's details come nested, or as fields of the event itself.
		if present(event.Error) {
			err = openaiapi.Fault(event.Error)
		} else if event.Type == "error" {
			err = openaiapi.Fault(data)
		}
	}
	return false, err
}

func (p *parser) Whole(data []byte) error {
	var r response
	if err := json.Unmarshal(data, &r); err != nil {
		return err
	}
	p.usage = llm.Usage{InputTokens: r.Usage.InputTokens, OutputTokens: r.Usage.OutputTokens, ServerToolRequests: r.ToolUsage.WebSearch.Requests}
	if len(r.Output) > 0 {
		p.output = output{} // the end of a stream repeats every item
	}
	for _, item := range r.Output {
		if err := p.output.add(item); err != nil {
			return err
		}
	}
	if rest, ok := strings.CutPrefix(p.output.text.String(), p.text.String()); ok {
		p.addText(rest)
	}

	switch {
	case present(r.Error):
		return openaiapi.Fault(r.Error)
	case r.Status == "failed":
		return openaiapi.UnexplainedFault
	case !slices.Contains([]string{"completed", "incomplete"}, r.Status):
		return fmt.Errorf("its status is %q", cmp.Or(r.Status, "missing"))
	case p.output.refused || r.IncompleteDetails.Reason == "content_filter":
		p.stop = llm.Refusal
	case r.Status == "incomplete":
		p.stop = llm.MaxTokens
	case p.output.brokenCall != "":
		return fmt.Errorf("the arguments for the tool %q are not JSON", p.output.brokenCall)
	case len(p.output.calls) > 0:
		p.stop = llm.ToolUse
	default:
		p.stop = llm.EndTurn
	}
	p.opaque = p.output.opaque()
	return nil
}

func (p *parser) Reply() llm.Reply {
	return llm.Reply{
		Text: p.text.String(), StopReason: p.stop, Usage: p.usage, Opaque: p.opaque,
		Citations: p.output.citations, Sources: p.output.sources,
		ServerToolCalls: p.output.searches, ToolCalls: p.output.calls,
	}
}

func (p *parser) addText(text string) {
	p.emit(text)
	p.text.WriteString(text)
}

func present(value json.RawMessage) bool { return len(value) > 0 && string(value) != "null" }

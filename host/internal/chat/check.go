package chat

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tenon/tenon/internal/text"
	"github.com/tenon/tenon/sdk/llm"
)

// maxText bounds a conversation and a reply, each, well within a gRPC message.
const maxText = 32 << 20

func checkRequest(req llm.Request) error {
	size := 0
	for i, m := range req.Messages {
		size += len(m.Text)
		switch {
		case !slices.Contains([]llm.Role{llm.System, llm.User, llm.Assistant, llm.ToolResult}, m.Role):
			return fmt.Errorf("message %d has the role %q; use system, user, assistant or tool", i+1, m.Role)
		case m.Role == llm.ToolResult && m.ToolCallID == "":
			return fmt.Errorf("message %d is a tool's result, and needs the id of its call", i+1)
		}
	}
	for _, tool := range req.Tools {
		if tool.Name == "" || len(tool.Parameters) > 0 && !isObject(tool.Parameters) {
			return fmt.Errorf("tool %q needs a name, and parameters that are a JSON object", tool.Name)
		}
	}
	switch {
	case len(req.Messages) == 0:
		return errors.New("the request has no message")
	case size > maxText:
		return fmt.Errorf("the conversation has %s, and the limit is %s", text.Size(int64(size)), text.Size(maxText))
	case len(req.Schema) > 0 && !isObject(req.Schema):
		return errors.New("the schema is not a JSON object")
	case req.RequireTool && len(req.Tools) == 0:
		return errors.New("a tool call is required, but there is no tool")
	case req.Temperature != nil && !(*req.Temperature >= 0 && *req.Temperature <= 100):
		return errors.New("the temperature must be a number from 0 up")
	case req.MaxTokens < 0:
		return errors.New("max tokens cannot be negative")
	}
	return nil
}

func isObject(data []byte) bool {
	var object map[string]json.RawMessage
	return json.Unmarshal(data, &object) == nil && object != nil
}

// checkAbilities refuses, before anything is sent, what the vendor did not say it can do.
func (c *call) checkAbilities(session Session) error {
	w := c.req.Web
	for _, need := range []struct {
		needed  bool
		ability llm.Ability
		what    string
	}{
		{len(c.req.Tools) > 0, llm.Tools, "tools"},
		{len(c.req.Schema) > 0, llm.Schema, "a schema for its output"},
		{w.Search, llm.WebSearch, "web search"},
		{w.Fetch, llm.WebFetch, "web fetch"},
		{w.MaxUses > 0, llm.WebMaxUses, "a cap on web requests"},
		{len(w.Allow) > 0, llm.WebAllowList, "an allow-list"},
		{len(w.Block) > 0, llm.WebBlockList, "a block-list"},
	} {
		if !need.needed || session.Can(string(need.ability)) {
			continue
		}
		if need.ability == llm.WebAllowList || need.ability == llm.WebBlockList {
			need.what += ", which is needed for " + c.boundary.Narrowing()
		}
		return unsupported("%s does not support %s; ask without it, or use another vendor", session.Plugin(), need.what)
	}
	return nil
}

// CheckReply says why the host would refuse what a plugin returned as a success.
func CheckReply(reply llm.Reply) error {
	u := reply.Usage
	switch {
	case !slices.Contains([]llm.StopReason{llm.EndTurn, llm.MaxTokens, llm.ToolUse, llm.Refusal, llm.PauseTurn}, reply.StopReason):
		return fmt.Errorf("the stop reason %q is unknown", text.Clip(string(reply.StopReason), 60))
	case min(u.InputTokens, u.OutputTokens, u.ServerToolRequests, u.CacheTokens) < 0:
		return errors.New("its usage is negative")
	case reply.Opaque != nil && !json.Valid(reply.Opaque.Data):
		return errors.New("its opaque part is not JSON")
	case reply.StopReason == llm.PauseTurn && reply.Opaque == nil:
		return errors.New("it paused with nothing to continue from")
	}
	for _, call := range reply.ToolCalls {
		if call.ID == "" || call.Name == "" || !json.Valid(call.Arguments) {
			return fmt.Errorf("its call of tool %q lacks an id, a name or arguments in JSON", text.Clip(call.Name, 60))
		}
	}
	return nil
}

// compileSchema returns nil for a schema that only the vendor can check.
func (c *call) compileSchema(schema json.RawMessage) (*jsonschema.Resolved, error) {
	if len(schema) == 0 {
		return nil, nil
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal(schema, &parsed); err != nil {
		return nil, fmt.Errorf("the schema is not a JSON Schema: %w", err)
	}
	if !strings.Contains(parsed.Schema, "draft-07") {
		parsed.Schema = "" // read as the latest, rather than refused
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		c.config.Warn(fmt.Sprintf("the reply is only checked to be JSON, since tenon cannot use this schema: %v", err))
	}
	return resolved, nil
}

// checkSchema holds a final answer to the schema, since not every server does.
func (c *call) checkSchema(reply llm.Reply) error {
	if len(c.req.Schema) == 0 || reply.StopReason == llm.ToolUse {
		return nil
	}
	var value any
	err := json.Unmarshal([]byte(reply.Text), &value)
	if err == nil && c.schema != nil {
		err = c.schema.Validate(value)
	}
	if err != nil {
		return &llm.Error{Kind: llm.Other, Message: fmt.Sprintf("the reply, which stopped at %s, does not follow the schema: %v", reply.StopReason, err)}
	}
	return nil
}

// tidy leaves one citation for each URL, with later mentions filling in what
// the first lacked, and no list nil.
func tidy(reply *llm.Reply) {
	citations := []llm.Citation{}
	index := map[string]int{}
	for _, c := range reply.Citations {
		if i, ok := index[c.URL]; ok {
			first := &citations[i]
			first.Title, first.CitedText = cmp.Or(first.Title, c.Title), cmp.Or(first.CitedText, c.CitedText)
		} else if c.URL != "" {
			index[c.URL] = len(citations)
			citations = append(citations, c)
		}
	}
	reply.Citations, reply.Sources = citations, distinct(reply.Sources)
	reply.ServerToolCalls = append([]llm.ServerToolCall{}, reply.ServerToolCalls...)
	reply.ToolCalls = slices.DeleteFunc(append([]llm.ToolCall{}, reply.ToolCalls...), func(c llm.ToolCall) bool { return !json.Valid(c.Arguments) })
}

func distinct(values []string) []string {
	seen := map[string]bool{"": true}
	return slices.DeleteFunc(append([]string{}, values...), func(v string) bool {
		repeated := seen[v]
		seen[v] = true
		return repeated
	})
}

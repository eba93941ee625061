package anthropic

import (
	"encoding/json"
	"fmt"

	"github.com/tenon/tenon/sdk/llm"
)

// A conversation is the request's messages in the vendor's form, and what its
// earlier turns mean for the next.
type conversation struct {
	system []textBlock
	turns  []turn

	pages   []page            // fetched so far, in order
	pending map[string]string // the tool of each server call that has no result yet, by id
	paused  bool              // the last message is the vendor's own unfinished turn
}

type turn struct {
	Role    llm.Role `json:"role"`
	Content []any    `json:"content"`
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type toolUseBlock struct {
	Type  string          `json:"type"`
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

type toolResultBlock struct {
	Type      string `json:"type"`
	ToolUseID string `json:"tool_use_id"`
	Content   string `json:"content,omitempty"`
	IsError   bool   `json:"is_error,omitempty"`
}

func newConversation(messages []llm.Message) (*conversation, error) {
	c := &conversation{pending: map[string]string{}}
	for i, m := range messages {
		c.paused = m.Role == llm.Assistant && m.Opaque != nil && m.Opaque.Vendor == api.Name
		switch {
		case c.paused:
			if err := c.addOwn(m.Opaque.Data); err != nil {
				return nil, &llm.Error{Kind: llm.BadRequest, Message: fmt.Sprintf(
					"the opaque part of message %d is not a list of content blocks; pass it back unchanged: %v", i+1, err)}
			}
		case m.Role == llm.Assistant:
			c.addAssistant(m)
		case m.Role == llm.User:
			c.add(llm.User, textBlock{"text", m.Text})
		case m.Role == llm.ToolResult:
			c.add(llm.User, toolResultBlock{"tool_result", m.ToolCallID, m.Text, m.IsError})
		case m.Role != llm.System:
			return nil, &llm.Error{Kind: llm.BadRequest, Message: fmt.Sprintf(
				"message %d has the role %q; use system, user, assistant or tool", i+1, m.Role)}
		case m.Text != "":
			c.system = append(c.system, textBlock{"text", m.Text})
		}
	}
	return c, nil
}

// add joins neighbours of one role: the parts of a paused turn are one message
// to the vendor, and so are the results of parallel calls.
func (c *conversation) add(role llm.Role, content any) {
	if len(c.turns) == 0 || c.turns[len(c.turns)-1].Role != role {
		c.turns = append(c.turns, turn{Role: role})
	}
	last := &c.turns[len(c.turns)-1]
	last.Content = append(last.Content, content)
}

func (c *conversation) addAssistant(m llm.Message) {
	if m.Text != "" { // the API rejects an empty text block
		c.add(llm.Assistant, textBlock{"text", m.Text})
	}
	for _, call := range m.ToolCalls {
		c.add(llm.Assistant, toolUseBlock{"tool_use", call.ID, call.Name, jsonOr(call.Arguments, "{}")})
	}
}

func (c *conversation) addOwn(data json.RawMessage) error {
	var blocks []block
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	for _, b := range blocks {
		c.add(llm.Assistant, b.raw)
		if b.Type == "server_tool_use" {
			c.pending[b.ID] = b.Name
		} else if result, ok := b.serverResult(); ok {
			delete(c.pending, b.ToolUseID)
			c.pages = append(c.pages, result.pages...)
		}
	}
	return nil
}

// awaits reports whether a call of the vendor's tool has yet to be answered.
func (c *conversation) awaits(tool string) bool {
	for _, name := range c.pending {
		if name == tool {
			return true
		}
	}
	return false
}

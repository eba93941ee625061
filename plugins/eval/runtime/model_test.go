package runtime

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/tenon/tenon/sdk/llm"
)

// A fakeModel knows the password only once it has seen it, and keeps every request.
type fakeModel struct {
	// refuse, if set, is its error for tools and schemas.
	refuse llm.ErrorKind
	// restless makes it read for as long as it can.
	restless bool

	mu       sync.Mutex
	requests []llm.Request
}

func isGrading(req llm.Request) bool  { return req.Messages[0].Text == gradePrompt }
func isChoosing(req llm.Request) bool { return strings.HasPrefix(req.Messages[0].Text, triggerPrompt) }

func encoded(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func (m *fakeModel) reply(_ context.Context, req llm.Request) (llm.Reply, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, req)
	user := req.Messages[1].Text
	switch {
	case m.refuse != "" && len(req.Tools)+len(req.Schema) > 0:
		return llm.Reply{}, &llm.Error{Kind: m.refuse, Message: "refused"}
	case isGrading(req):
		verdicts := []string{`"note": "unasked"`}
		for _, found := range regexp.MustCompile(`(?m)^(e\d+): `).FindAllStringSubmatch(user, -1) {
			verdicts = append(verdicts, fmt.Sprintf(`%q: {"evidence": "seen", "passed": %t}`, found[1], strings.Contains(user, "swordfish")))
		}
		return llm.Reply{Text: "```json\n{" + strings.Join(verdicts, ",") + "}\n```"}, nil
	case isChoosing(req) && strings.Contains(user, "door"):
		return llm.Reply{Text: `{"skill": "doorman"}`}, nil
	case isChoosing(req):
		return llm.Reply{Text: `{"skill": "(none)"}`}, nil
	case len(req.Tools) > 0 && (m.restless || len(req.Messages) == 2):
		return llm.Reply{StopReason: llm.ToolUse, ToolCalls: []llm.ToolCall{{ID: "1", Name: "read_file", Arguments: []byte(`{"path":"notes.md"}`)}}}, nil
	case strings.Contains(encoded(req), "swordfish"):
		return llm.Reply{Text: "swordfish"}, nil
	}
	return llm.Reply{Text: "no idea"}, nil
}

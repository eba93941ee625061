package command

import (
	"strings"

	"github.com/tenon/tenon/sdk/llm"
)

// flatten turns a conversation into the one text that a program can read.
// Neighbours of one role share a label.
func flatten(messages []llm.Message) string {
	if len(messages) == 1 && messages[0].Role == llm.User {
		return messages[0].Text
	}
	var sections []string
	for len(messages) > 0 {
		heading := label(messages[0].Role)
		var texts []string
		for ; len(messages) > 0 && label(messages[0].Role) == heading; messages = messages[1:] {
			texts = append(texts, messages[0].Text)
		}
		sections = append(sections, heading+strings.TrimSpace(strings.Join(texts, "\n"))+"\n")
	}
	return strings.Join(sections, "\n")
}

func label(role llm.Role) string {
	switch role {
	case llm.System:
		return "---\nSystem:\n"
	case llm.Assistant:
		return "Assistant:\n"
	default:
		return "---\nUser:\n"
	}
}

package document

import (
	"crypto/sha256"
	"strings"

	"github.com/tenon/tenon/host/internal/document/syntax"
	"github.com/tenon/tenon/sdk/llm"
)

// turns merges items into the turns of a conversation.
func turns(items []Item) []Item {
	var merged []Item
	var parts [][]string
	var ahead []string
	for _, item := range items {
		last := len(merged) - 1
		switch {
		case strings.TrimSpace(item.Text) == "" || item.Role == backward && last < 0:
		case item.Role == forward:
			ahead = append(ahead, item.Text)
		case item.Role == backward:
			parts[last] = append(parts[last], item.Text)
		case last >= 0 && item.Role == merged[last].Role:
			parts[last], ahead = append(append(parts[last], ahead...), item.Text), nil
		default:
			merged, parts, ahead = append(merged, item), append(parts, append(ahead, item.Text)), nil
		}
	}
	for i := range merged {
		merged[i].Text = strings.TrimSpace(strings.Join(parts[i], "\n"))
	}
	return merged
}

// A prompt is a conversation, and how to label it.
type prompt struct {
	turns             []Item
	named, invitation bool
	// self is the name of the agent that is asked.
	self string
}

func (p prompt) label(author string) string {
	if p.named && author != "" {
		return "Assistant " + author + ":"
	}
	return "Assistant:"
}

// flattened returns the prompt as one text, for a program that takes no roles.
func (p prompt) flattened() string {
	sections := make([]string, len(p.turns))
	for i, turn := range p.turns {
		heading := map[Role]string{System: "---\nSystem:", User: "---\nUser:", Agent: p.label(turn.Author)}[turn.Role]
		sections[i] = heading + "\n" + turn.Text + "\n"
	}
	flat := strings.Join(sections, "\n")
	if p.invitation {
		flat += p.label(p.self)
	}
	return flat
}

// messages returns the prompt with real roles. It ends with the user, since a
// vendor would take a last turn of the assistant's for the start of the reply.
func (p prompt) messages() (messages []llm.Message) {
	for _, turn := range p.turns {
		if p.named && turn.Author != "" && turn.Author != p.self {
			turn.Text = turn.Author + ": " + turn.Text
		}
		messages = append(messages, llm.Message{Role: map[Role]llm.Role{System: llm.System, User: llm.User, Agent: llm.Assistant}[turn.Role], Text: turn.Text})
	}
	if len(messages) == 0 || messages[len(messages)-1].Role != llm.User {
		messages = append(messages, llm.Message{Role: llm.User, Text: "Go on."})
	}
	return messages
}

// identity names the agent that a prefix makes, the same on every run.
func identity(params syntax.Object) string {
	if params["prefix"].Type != syntax.Scalar {
		return ""
	}
	sum := sha256.Sum256([]byte(params["prefix"].Text + "\n" + meaning(params["prefix_data"])))
	pick := func(i int, words string) string {
		list := strings.Fields(words)
		return list[int(sum[i])%len(list)]
	}
	return pick(0, "Amber Ashen Azure Coral Crimson Golden Hazel Indigo Ivory Jade Olive Russet Sable Silver Teal Umber") + " " +
		pick(1, "Badger Crane Falcon Finch Hare Heron Ibis Lark Lynx Marten Otter Owl Plover Raven Stoat Wren") + " " +
		pick(2, "I II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI")
}

// meaning writes a value with its placeholders filled, whatever its quotes.
func meaning(v syntax.Value) string {
	return v.Map(func(v syntax.Value) syntax.Value {
		v.Source, v.Quote = v.Text, '"'
		return v
	}).String()
}

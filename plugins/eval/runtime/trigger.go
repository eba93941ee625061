package runtime

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/sdk/llm"
)

// noSkill is not a valid name, so no skill has it.
const noSkill = "(none)"

const triggerPrompt = `You are an assistant that can load one skill before it starts on the user's request. Load a skill only if its description fits the request.

Do not carry out the request. Reply with one JSON object and nothing else: {"skill": "NAME"} for the skill that you would load, or {"skill": "` + noSkill + `"}.

The skills:`

// choose returns the name of the skill that the model would load for a query, or noSkill.
func (x *experiment) choose(ctx context.Context, q query, tag string) (string, error) {
	var names, lines []string
	for _, o := range x.offers {
		names, lines = append(names, o.name), append(lines, "- "+o.name+": "+o.description)
	}
	names = append(names, noSkill)
	enum, err := json.Marshal(names)
	if err != nil {
		return "", err
	}
	schema := objectSchema([]string{"skill"}, func(string) string { return fmt.Sprintf(`{"type":"string","enum":%s}`, enum) })
	var choice struct{ Skill string }
	err = x.triggerSchema.askJSON(ctx, llm.Request{
		Model: x.Model, MaxTokens: x.verdictTokens(), Schema: json.RawMessage(schema),
		Messages: []llm.Message{
			{Role: llm.System, Text: paragraphs(triggerPrompt, strings.Join(lines, "\n"), tagLine(tag))},
			{Role: llm.User, Text: q.Query},
		},
	}, &choice)
	if err == nil && !slices.Contains(names, choice.Skill) {
		err = fmt.Errorf("the model chose %s, which was not offered; choose a more capable model", excerpt(choice.Skill))
	}
	return choice.Skill, err
}

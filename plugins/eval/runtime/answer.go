package runtime

import (
	"context"
	"slices"
	"strings"

	"github.com/tenon/tenon/sdk/llm"
)

const (
	// Both arms get this, so that they differ by the skill alone.
	answerPrompt = "You are a capable assistant. Do what the user asks as fully as you can in your reply. " +
		"You cannot run commands or write files, so put anything that you produce in the reply itself."
	skillPrompt = "A skill is loaded for this task. Follow its instructions where they apply."
	readPrompt  = "The skill has these files too. Read those that you need with read_file."
	lastRead    = "\n\n[No more files can be read. Give your final answer now.]"
)

// A trial is one answer to a case, and its grades.
type trial struct {
	Answer string `json:"answer"`
	// Unfinished says that max_tokens or max_turns cut the answer short.
	Unfinished bool     `json:"unfinished,omitempty"`
	FilesRead  []string `json:"files_read,omitempty"`
	Grades     []grade  `json:"expectations"`
}

// offersTool reports whether the model has anything to read, and a turn to read it in.
func (x *experiment) offersTool() bool { return x.MaxTurns > 1 && len(x.library.names) > 0 }

func (x *experiment) answer(ctx context.Context, c testCase, withSkill bool, tag string) (trial, error) {
	request := func(system ...string) llm.Request {
		return llm.Request{Model: x.Model, MaxTokens: x.MaxTokens, Messages: []llm.Message{
			{Role: llm.System, Text: paragraphs(append(system, tagLine(tag))...)},
			{Role: llm.User, Text: withDocuments(c.prompt, c.attachments)},
		}}
	}
	instructions := withDocuments(skillPrompt, []document{{name: "SKILL.md", text: x.instructions}})
	plain := request(answerPrompt)
	if withSkill {
		plain = request(answerPrompt, withDocuments(instructions, x.inlined))
	}
	if !withSkill || !x.offersTool() {
		reply, err := llm.Ask(ctx, plain)
		return finish(reply, nil), err
	}
	full := request(answerPrompt, instructions, readPrompt, strings.Join(x.library.names, "\n"))
	full.Tools = []llm.Tool{readTool()}
	reply, err := x.tools.ask(ctx, full, plain)
	if err != nil || x.tools.lacked {
		return finish(reply, nil), err
	}
	return x.converse(ctx, full, reply)
}

// converse serves the model's reads, from its first reply until it answers or runs out of turns.
func (x *experiment) converse(ctx context.Context, req llm.Request, reply llm.Reply) (_ trial, err error) {
	var read []string
	for turn := 2; turn <= x.MaxTurns && len(reply.ToolCalls) > 0; turn++ {
		req.Messages = append(req.Messages, reply.Message())
		for i, call := range reply.ToolCalls {
			result, name := refusal(call, "Too many reads in one turn."), ""
			if i < maxReads {
				result, name = x.library.serve(call)
			}
			if name != "" && !slices.Contains(read, name) {
				read = append(read, name)
			}
			req.Messages = append(req.Messages, result)
		}
		if turn == x.MaxTurns {
			req.Messages[len(req.Messages)-1].Text += lastRead
		}
		if reply, err = llm.Ask(ctx, req); err != nil {
			return trial{}, err
		}
	}
	return finish(reply, read), nil
}

func finish(reply llm.Reply, read []string) trial {
	return trial{Answer: reply.Text, FilesRead: read, Unfinished: reply.StopReason == llm.MaxTokens || len(reply.ToolCalls) > 0}
}

func paragraphs(parts ...string) string { return strings.Join(parts, "\n\n") }

func withDocuments(lead string, documents []document) string {
	parts := []string{lead}
	for _, d := range documents {
		parts = append(parts, d.String())
	}
	return paragraphs(parts...)
}

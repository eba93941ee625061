package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/host/internal/chat"
	"github.com/tenon/tenon/host/internal/document/state"
	"github.com/tenon/tenon/host/internal/document/syntax"
	"github.com/tenon/tenon/internal/suggest"
	"github.com/tenon/tenon/sdk/llm"
)

// A question is all that an answer depends on.
type question struct {
	params          syntax.Object
	input           []Item
	prefix, postfix string
	web             llm.WebAccess

	// provider is the model's name for the chat engine. If it stands for none,
	// modelErr says why, which matters only if there is a call to make.
	provider string
	model    chat.Model
	modelID  string
	modelErr error

	contextHash, fingerprint string
}

// question executes an answer's sources, and otherwise takes constant time.
func (p *pass) question(params syntax.Object) (*question, error) {
	q := &question{params: params, input: p.items, contextHash: p.hash()}
	prefix, err := p.source("prefix", params["prefix"])
	if err == nil && params["input"].Type != syntax.Absent {
		q.input, err = p.source("input", params["input"])
		q.contextHash = state.Hash(Join(q.input))
	}
	if err != nil {
		return nil, err
	}
	postfix, err := p.source("postfix", params["postfix"])
	if err != nil {
		return nil, err
	}
	q.web, err = webAccess(params["web"])
	if err = cmp.Or(err, checkChoices(params)); err != nil {
		return nil, err
	}
	q.prefix, q.postfix = Join(prefix), Join(postfix)
	asked := []string{q.contextHash, state.Hash(q.prefix), state.Hash(q.postfix)}
	for _, key := range []string{"provider", "choose", "gate", "web"} {
		asked = append(asked, meaning(params[key]))
	}
	q.fingerprint = state.Hash(fmt.Sprintf("%q %t %t", asked, params["with_agent_names"].On(), params["with_invitation"].On()))
	p.findModel(q)
	return q, nil
}

func (p *pass) findModel(q *question) {
	written := q.params["provider"].Text
	q.provider = cmp.Or(p.Providers[written], written)
	switch q.model, q.modelErr = p.Models.Model(q.provider); {
	case q.modelErr == nil:
		q.modelID = q.model.String()
	case written == "" && errors.Is(q.modelErr, chat.ErrNoModel):
		q.modelErr = errors.New("this answer has no provider; write @answer { provider: MODEL }, pass --model, or set models.default in tenon.yaml")
	case written != "":
		q.modelErr = unmappedProvider(written, q.modelErr)
	}
}

// unmappedProvider shows the lines that would let a shell string run.
func unmappedProvider(written string, cause error) error {
	argv := strings.Fields(written)
	if len(argv) == 0 {
		return cause
	} else if strings.ContainsAny(written, "|&;<>$`\"'\\*()") {
		argv = []string{"sh", "-c", written}
	}
	quoted := make([]string, len(argv))
	for i, argument := range argv {
		quoted[i] = fmt.Sprintf("%q", argument)
	}
	if len(argv) > 1 {
		cause = fmt.Errorf("the provider %q is not a model", written)
	}
	return fmt.Errorf(`%w
A document never runs a command by itself. In tenon.yaml, map the provider to a model:
  doc:
    providers:
      %[2]q: anthropic:claude-sonnet-4-5
or, if you trust the command, to that:
  doc:
    providers:
      %[2]q: command:mine
  plugins:
    llm/command:
      options: {commands: {mine: [%s]}}
      grant: {programs: [%s], ports: [443]}`, cause, written, strings.Join(quoted, ", "), quoted[0])
}

func (q *question) prompt() prompt {
	p := prompt{named: q.params["with_agent_names"].On(), invitation: q.params["with_invitation"].On(), self: identity(q.params)}
	var name Item
	if p.named && p.self != "" {
		name = Item{Role: forward, Text: "You are " + p.self + ".\n"}
	}
	p.turns = turns(slices.Concat([]Item{name, {Role: System, Text: q.prefix}}, q.input,
		[]Item{{Role: backward, Text: q.postfix}, {Role: backward, Text: choiceInstruction(q.params["choose"])}}))
	return p
}

func webAccess(v syntax.Value) (web llm.WebAccess, err error) {
	if v.Type != syntax.Map {
		if v.Type != syntax.Absent && !v.On() && v.Text != "false" {
			err = errors.New("web must be an object, such as { search, allow: [go.dev], max_uses: 3 }")
		}
		return llm.WebAccess{Search: v.On()}, err
	}
	hosts := func(key string) (list []string) {
		for _, item := range v.Object[key].Items() {
			list = append(list, item.Text)
		}
		// An empty allow-list would allow everything.
		if v.Object[key].Type != syntax.Absent && (slices.Contains(list, "") || key == "allow" && len(list) == 0) {
			err = fmt.Errorf("web: %s must list hosts", key)
		}
		return list
	}
	o := v.Object
	uses, _ := o["max_uses"].Number()
	web = llm.WebAccess{Search: o["search"].On(), Fetch: o["fetch"].On(), MaxUses: int(min(uses, 1e6)), Allow: hosts("allow"), Block: hosts("block")}
	if o["search"].Type == syntax.Absent && o["fetch"].Type == syntax.Absent {
		web.Search = true
	}
	if o["max_uses"].Type != syntax.Absent && web.MaxUses < 1 {
		err = errors.New("web: max_uses must be 1 or more")
	}
	known := []string{"search", "fetch", "max_uses", "allow", "block"}
	for _, key := range o.Keys() {
		if !slices.Contains(known, key) {
			err = fmt.Errorf("web has no key %q%s", key, suggest.HintOrList(key, known))
		}
	}
	return web, err
}

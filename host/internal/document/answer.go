package document

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/tenon/tenon/host/internal/document/state"
	"github.com/tenon/tenon/host/internal/document/syntax"
)

// An answer is an anchor with its state, and the text that stands for its reply.
//
// Its life is: the anchor is written as starting or repeat; the model answers;
// the reply is saved in the state as NeedInjection; it is written into the
// document as completed; the state becomes Completed. Each step is atomic, and
// from wherever a run stops the next one can go on.
type answer struct {
	*syntax.Node
	scope scope
	// state is nil if there is none.
	state *state.Answer
	// output is the file that holds the reply, if the body does not.
	output string
	// raw is what is written there, and reply the same without escapes.
	raw, reply string
	lost       bool // the output file is gone
}

func (p *pass) openAnswer(n *syntax.Node, s scope) (a *answer, err error) {
	a = &answer{Node: n, scope: s, raw: n.Body, reply: syntax.Unescape(n.Body)}
	var cached bool
	if a.state, cached = p.states[n.UUID]; !cached {
		if a.state, err = p.store.Brief(n.UUID); p.tolerate(err) != nil {
			return nil, err
		}
		p.states[n.UUID] = a.state
	}
	if a.output, err = p.outputOf(n, s); err != nil || a.output == "" {
		return a, err
	}
	f, err := readFile(a.output)
	if a.raw, a.reply, a.lost = "", "", errors.Is(err, fs.ErrNotExist); err == nil {
		a.raw, a.reply = f.text, readOutput(f)
	} else if !a.lost && n.Status == completed {
		return nil, err
	}
	return a, nil
}

// whole returns the state with its long fields, for reading them or for saving it.
func (p *pass) whole(a *answer) (*state.Answer, error) {
	whole, err := p.store.Answer(a.UUID)
	return cmp.Or(whole, &state.Answer{}), p.tolerate(err)
}

// holds reports whether the reply in the document has one of the hashes. vespe
// wrote replies without escapes, so the raw text counts too.
func (a *answer) holds(hashes ...string) bool {
	return slices.Contains(hashes, state.Hash(a.reply)) || a.raw != a.reply && slices.Contains(hashes, state.Hash(a.raw))
}

// status says where an answer stands, from its anchor and its state together.
func (a *answer) status() string {
	settled := a.Status == completed || a.Status == edited || a.Status == "" && a.Body != ""
	switch {
	case a.state != nil && a.state.Status == state.NeedInjection:
		return state.NeedInjection
	case a.Status == repeat:
		return starting
	case a.state == nil && a.Status == edited, a.state != nil && a.state.Status == state.Edited:
		return edited
	case a.state == nil && settled:
		return completed
	case a.state == nil:
		return starting
	case a.state.Status != state.Completed && settled && a.reply != "" && a.state.Status != "Repeat":
		return cmp.Or(a.Status, completed) // the state is older than the document
	case a.state.Status != state.Completed:
		return starting
	case !settled && !a.holds(a.state.ReplyHash) && a.state.Version == 0:
		return state.NeedInjection // vespe saves the state before the document
	case !settled && !a.holds(a.state.ReplyHash):
		return starting
	case a.lost || a.holds(a.state.ReplyHash) || a.holds(a.state.Earlier...):
		return completed
	case a.state.ReplyHash == "": // an early vespe kept no hashes
		if a.state.Reply == "" || a.holds(state.Hash(withFinalNewline(a.state.Reply))) {
			return cmp.Or(a.Status, completed)
		}
	}
	return edited
}

func (p *pass) answer(n *syntax.Node, s scope, copied bool) error {
	a, err := p.openAnswer(n, s)
	if err != nil {
		return err
	}
	status := a.status()
	reason := map[string]string{starting: "this answer is not finished", state.NeedInjection: "this answer's reply is not yet in the document"}[status]
	if status == completed && n.Params["dynamic"].On() && !s.included && p.asks[n.UUID] == 0 {
		if stale, err := p.stale(a); err != nil {
			return err
		} else if stale {
			reason = "this dynamic answer is stale"
		}
	}
	if reason == "" && !copied {
		err = p.tidy(a, status)
	} else if reason != "" {
		var ok bool
		switch ok, err = p.claim(n, s, reason); {
		case ok && copied:
			return p.separate(a, status)
		case ok && status == state.NeedInjection:
			return p.inject(a)
		case ok:
			return p.askAgain(a)
		case status != completed:
			return err
		}
	}
	if err != nil {
		return err
	}
	return p.collectAnswer(a, status)
}

// separate gives a copy of an anchor a UUID of its own, before anything is done to it.
func (p *pass) separate(a *answer, status string) error {
	own := a.Directive
	if own.UUID = newUUID(); status == completed {
		own.Status = repeat
	}
	return p.edit(a.scope, replacing(a.Node, own.WriteBegin()), replacing(a.End, own.WriteEnd()))
}

// tidy makes the state and the anchor agree with a settled status.
func (p *pass) tidy(a *answer, status string) error {
	want := map[string]string{completed: state.Completed, edited: state.Edited}[status]
	stateAgrees := a.state != nil && a.state.Status == want
	if stateAgrees && a.Status == status {
		return nil
	}
	if ok, err := p.mayTidy(a.scope); !ok {
		return err
	}
	if !stateAgrees {
		whole, err := p.whole(a)
		if err != nil {
			return err
		}
		if a.state == nil || status == completed {
			p.rebuild(a, whole)
		}
		whole.Status = want
		if err := p.save(a.Node, whole); err != nil {
			return err
		}
	}
	if a.Status != status {
		return p.edit(a.scope, withStatus(a.Node, status))
	}
	return nil
}

// rebuild takes the document as it stands for the question and the reply.
func (p *pass) rebuild(a *answer, whole *state.Answer) {
	whole.Reply, whole.RawReply, whole.ReplyHash, whole.ContextHash = a.reply, a.reply, state.Hash(a.reply), p.hash()
	if !a.Params["dynamic"].On() {
		return // its sources are not executed for this alone
	}
	if q, err := p.question(a.Params); err == nil { // stale has reported any fault
		whole.ContextHash, whole.Fingerprint, whole.Model = q.contextHash, q.fingerprint, q.modelID
	}
}

func (p *pass) stale(a *answer) (bool, error) {
	q, err := p.question(a.Params)
	switch {
	case err != nil || a.state == nil || a.state.ContextHash == "":
		return false, err
	case a.state.Fingerprint != "":
		return q.fingerprint != a.state.Fingerprint || q.modelID != "" && a.state.Model != "" && q.modelID != a.state.Model, nil
	case q.contextHash == a.state.ContextHash:
		return false, nil
	case !p.unlikeVespe:
		return true, nil
	}
	// vespe hashed words of its own, so look for the user's in what it asked.
	whole, err := p.whole(a)
	rest := string(state.Normal(whole.Query))
	for _, item := range q.input {
		if words := strings.TrimSpace(string(state.Normal(item.Text))); item.Role != forward {
			var found bool
			if _, rest, found = strings.Cut(rest, words); !found {
				return true, err
			}
		}
	}
	return false, err
}

func (p *pass) collectAnswer(a *answer, status string) error {
	body := a.scope.inside(a.Node)
	if !slices.ContainsFunc(a.scope.anchors, func(n *syntax.Node) bool { return n.Name == syntax.Answer }) && status != edited {
		body.item = Item{Role: Agent, Author: identity(a.Params)}
	}
	body.sheet = new(*a.scope.sheet)
	body.rendered = false
	if a.output == "" || status != completed || body.hidden {
		return p.walk(a.Children, body)
	}
	if a.lost {
		whole, err := p.whole(a)
		if a.reply = whole.Reply; err != nil {
			return err
		}
		p.warn(a.Errorf(a.scope.path, "%s is gone; put @repeat in this answer to write it again", a.output).Error())
	}
	if err := p.add(Item{Role: Agent, Text: a.reply, Author: body.item.Author}); err != nil {
		return err
	}
	return p.walk(a.Children, body)
}

package document

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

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
	// reply is what is written there, without escapes.
	reply  string
	hashes []string
	lost   bool // the output file is gone
	copied bool // the state is another anchor's
	stale  bool
}

// setReply takes the text as it is written, and as it reads.
func (a *answer) setReply(raw, reply string) {
	if a.reply, a.hashes = reply, []string{state.Hash(reply)}; raw != reply {
		a.hashes = append(a.hashes, state.Hash(raw))
	}
}

func (p *pass) openAnswer(n *syntax.Node, s scope) (a *answer, err error) {
	a = &answer{Node: n, scope: s}
	a.setReply(n.Body, syntax.Unescape(n.Body))
	var cached bool
	if a.state, cached = p.states[n.UUID]; !cached {
		if a.state, err = p.store.Brief(n.UUID); p.tolerate(err) != nil {
			return nil, err
		}
		p.states[n.UUID] = a.state
	}
	a.copied = p.isCopy(a)
	if a.output, err = p.outputOf(n, s); err != nil || a.output == "" {
		return a, err
	}
	f, err := p.read(a.output)
	a.setReply("", "")
	if a.lost = errors.Is(err, fs.ErrNotExist); err == nil {
		a.setReply(f.text, readOutput(f))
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

func (p *pass) answer(n *syntax.Node, s scope) error {
	a, err := p.openAnswer(n, s)
	if err != nil {
		return err
	}
	status := a.status()
	if tag := repeatIn(n); tag != nil && status != injection {
		return p.repeat(n, tag, s, a.copied)
	}
	if status == completed && n.Params["dynamic"].On() && !s.included && !p.fresh[n.UUID] {
		if a.stale, err = p.isStale(a); err != nil {
			return err
		}
	}
	switch {
	case status == starting || status == injection || a.stale && p.writable:
		return p.finish(a, status)
	case a.stale:
		p.notePending(n, s, "this dynamic answer is stale", true)
	case !a.copied:
		if err := p.tidy(a, status); err != nil {
			return err
		}
	}
	return p.collectAnswer(a, status)
}

// finish takes the next step towards a current reply in the document.
func (p *pass) finish(a *answer, status string) error {
	switch ok, err := p.claim(a.Node, a.scope, "this answer is not finished"); {
	case !ok:
		return err
	case a.copied:
		return p.separate(a, status)
	case status == injection:
		return p.inject(a)
	}
	return p.askAgain(a)
}

// separate gives a copy of an anchor a UUID of its own, before anything is done to it.
func (p *pass) separate(a *answer, status string) error {
	own := a.Directive
	if own.UUID = syntax.NewUUID(); status == completed {
		own.Status = repeat
	}
	return p.edit(a.scope, replacing(a.Node, own.WriteBegin()), replacing(a.End, own.WriteEnd()))
}

// tidy makes the state and the anchor agree with a settled status.
func (p *pass) tidy(a *answer, status string) error {
	want := map[string]string{completed: state.Completed, edited: state.Edited}[status]
	stateAgrees := a.state != nil && a.state.Status == want
	anchorAgrees := cmp.Or(a.Status, completed) == status // an early vespe wrote no status
	if stateAgrees && anchorAgrees {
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
		whole.Status, whole.Document = want, a.scope.name
		if err := p.save(a.Node, whole); err != nil {
			return err
		}
	}
	if !anchorAgrees {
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
	if q, err := p.question(a.Params); err == nil { // isStale has reported any fault
		whole.ContextHash, whole.Fingerprint, whole.Model = q.contextHash, q.fingerprint, q.modelID
	}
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

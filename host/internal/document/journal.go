package document

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/host/internal/document/state"
	"github.com/tenon/tenon/host/internal/document/syntax"
)

// keptExchanges is how many earlier replies an answer still knows for a model's.
const keptExchanges = 8

// journal saves a reply before anything else is done with it.
func (p *pass) journal(a *answer, q *question, get func() (*state.Answer, error)) error {
	old, err := p.whole(a)
	if err != nil {
		return err
	}
	p.asks[a.UUID]++
	p.fresh[a.UUID] = true
	s, err := get()
	if err != nil {
		return err
	}
	if a.output == "" {
		s.Reply = withFinalNewline(s.Reply)
	}
	s.Status, s.Query, s.Document = state.NeedInjection, q.prompt().flattened(), a.scope.name
	s.Exchange = state.Exchange{ContextHash: q.contextHash, ReplyHash: state.Hash(s.Reply), Fingerprint: q.fingerprint, Model: q.modelID}
	if s.Earlier = old.Earlier; old.ReplyHash != "" && !slices.Contains(old.Earlier, old.Exchange) {
		s.Earlier = append(old.Earlier[max(len(old.Earlier)-keptExchanges+1, 0):], old.Exchange)
	}
	// What may go is a model's text, or a body that the user has asked to repeat.
	streamed := old.Version == 0 && (old.Status == state.Processing || old.Status == state.Interrupted && strings.HasPrefix(old.RawReply, strings.TrimSpace(a.reply)))
	if a.stale || a.state != nil && len(a.exchanges()) > 0 || a.output == "" && (a.Status == repeat || old.Status == state.Repeat || streamed) {
		s.Replaces = state.Hash(a.reply)
	}
	p.orphans[q.fingerprint] = a.UUID
	return cmp.Or(p.save(a.Node, s), errChanged)
}

// inject writes a journalled reply into the document as that now is.
func (p *pass) inject(a *answer) error {
	s, err := p.whole(a)
	if err != nil {
		return err
	}
	if s.Version == 0 { // vespe's, over what it had streamed
		if s.Reply = withFinalNewline(asText(s.Reply)); strings.HasPrefix(s.RawReply, strings.TrimSpace(a.reply)) {
			s.Replaces = state.Hash(a.reply)
		}
		s.ReplyHash = state.Hash(s.Reply)
	}
	body, arrived := syntax.Escape(s.Reply), a.holds(s.ReplyHash) && !a.lost
	if s.Authored {
		body = s.Reply
	}
	switch {
	case a.output != "":
		if body = a.Body; s.Sources != "" && (a.Body == "" || strings.HasPrefix(a.Body, sourcesHeading)) {
			body = syntax.Escape(s.Sources)
		}
		if !arrived {
			err = p.writeOutput(a.output, s.Reply, s.Replaces)
		}
	case arrived || a.Status == completed && s.Replaces == "" && a.Body != "":
		body = a.Body // a run was stopped after writing it, and the user may have gone on
	case strings.TrimSpace(a.Body) != "" && !a.holds(s.Replaces):
		body += a.Body // the user wrote here meanwhile
	}
	if err == nil && (body != a.Body || a.Status != completed) {
		err = p.commit(a.scope, withStatus(a.Node, completed), edit{a.To, a.End.From, body})
	}
	if err != nil {
		return err
	}
	delete(p.orphans, s.Fingerprint)
	s.Status, s.Replaces, s.Document = state.Completed, "", a.scope.name
	return cmp.Or(p.save(a.Node, s), errChanged)
}

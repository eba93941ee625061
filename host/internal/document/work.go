package document

import (
	"path/filepath"

	"github.com/tenon/tenon/host/internal/document/syntax"
)

// claim reports whether this pass may do a directive's work. If it only reads,
// the work is noted.
func (p *pass) claim(n *syntax.Node, s scope, reason string) (bool, error) {
	switch {
	case s.included && p.writable:
		return false, n.Errorf(s.path, "%s, and an included file is only read; run %s first", reason, filepath.Base(s.path))
	case !p.writable:
		p.notePending(n, s, reason, false)
		return false, nil
	case !p.locked:
		return false, errUnlocked
	}
	return true, nil
}

func (p *pass) notePending(n *syntax.Node, s scope, reason string, stale bool) {
	if pending := (Pending{s.path, n.From + 1, n.Column, reason, stale}); !p.warned[pending.String()] {
		p.warned[pending.String()], p.result.Pending = true, append(p.result.Pending, pending)
	}
}

// mayTidy is claim for bookkeeping, which a pass that only reads leaves undone.
func (p *pass) mayTidy(s scope) (bool, error) {
	if s.included || !p.writable {
		return false, nil
	}
	return p.claim(nil, s, "")
}

// edit saves the document, and ends the pass.
func (p *pass) edit(s scope, edits ...edit) error {
	if err := p.commit(s, edits...); err != nil {
		return err
	}
	return errChanged
}

func (p *pass) commit(s scope, edits ...edit) error {
	saved, err := s.apply(edits...)
	if err == nil {
		p.noteSaved(s.path, saved)
	}
	return err
}

package document

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/host/internal/document/syntax"
	"github.com/tenon/tenon/internal/paths"
	"github.com/tenon/tenon/internal/text"
)

// A pass is one reading of a document, with all that it includes.
type pass struct {
	*run
	content
	defaults syntax.Object
	locked   bool
	// sources is the chain of documents being executed, and including that of includes.
	sources, including []string
	size               int
	// elsewhere holds the UUIDs of other documents' answers.
	elsewhere map[string]map[string]bool
}

// A scope is a place in one file.
type scope struct {
	*sheet
	// anchors are those around it, outermost first.
	anchors []*syntax.Node
	// item says whose its text is; hidden drops it.
	item   Item
	hidden bool
}

// A sheet is a file under a pass.
type sheet struct {
	*file
	included, rendered bool
	// task is the latest, and taskParent the anchor around it.
	task, taskParent *syntax.Node
	seen             map[string]bool
	// name is the file's in the state.
	name string
}

func (s scope) innermost() *syntax.Node {
	if len(s.anchors) == 0 {
		return nil
	}
	return s.anchors[len(s.anchors)-1]
}

func (s scope) inside(n *syntax.Node) scope {
	s.anchors = append(slices.Clip(s.anchors), n)
	return s
}

// at places an error at a node, unless it has a place or only ends the pass.
func (s scope) at(n *syntax.Node, err error) error {
	if _, placed := errors.AsType[*syntax.Error](err); placed || err == nil || errors.Is(err, errChanged) || errors.Is(err, errUnlocked) {
		return err
	}
	return n.Errorf(s.path, "%w", err)
}

// collect reads a file into the content. It is a template only if there is data.
func (p *pass) collect(path string, data map[string]any, included bool) error {
	f, err := p.read(path)
	if err != nil {
		return err
	}
	if p.reads++; p.reads > maxReads {
		return fmt.Errorf("includes and sources come to over %d files", maxReads)
	} else if err := p.ctx.Err(); err != nil {
		return err
	}
	// Only the document that the user named is run though a model wrote it.
	if (included || len(p.sources) > 1) && p.isOutput(path) {
		return p.add(Item{Role: User, Text: readOutput(f)})
	}
	doc, err := syntax.Parse(path, f.text)
	if err != nil {
		return err
	}
	for _, warning := range doc.Warnings {
		p.warn(warning.Error())
	}
	nodes := doc.Nodes
	if data != nil {
		if nodes, err = render(path, nodes, data, !included); err != nil {
			return err
		}
	}
	syntax.Walk(nodes, p.noteOutput)
	p.including = append(p.including, paths.Real(path))
	defer func() { p.including = p.including[:len(p.including)-1] }()
	return p.walk(nodes, scope{sheet: &sheet{file: f, included: included, rendered: data != nil, seen: map[string]bool{}, name: p.store.Name(path)}, item: Item{Role: User}})
}

func (p *pass) add(item Item) error {
	if p.size += len(item.Text) + itemCost; p.size > maxContent {
		return fmt.Errorf("the collected text passes the limit of %s", text.Size(maxContent))
	}
	p.content.add(item)
	return nil
}

func (p *pass) walk(nodes []*syntax.Node, s scope) error {
	for _, n := range nodes {
		var err error
		switch n.Kind {
		case syntax.Text:
			if item := s.item; !s.hidden {
				item.Text = syntax.Unescape(n.Source)
				err = p.add(item)
			}
		case syntax.Comment:
			p.unlikeVespe = p.unlikeVespe || n.Name != ""
		case syntax.Tag:
			err = p.tag(n, s)
		case syntax.Anchor:
			err = p.anchor(n, s)
		}
		if err != nil {
			return s.at(n, err)
		}
	}
	return nil
}

func (p *pass) tag(n *syntax.Node, s scope) error {
	params := n.Params.Over(p.defaults)
	switch n.Name {
	case syntax.Set:
		p.defaults = params
	case syntax.Forget:
		p.content = newContent()
	case syntax.Include:
		return p.include(n, s, params)
	case syntax.Repeat:
		if around := s.innermost(); around == nil || around.Name == syntax.Task {
			return errors.New("@repeat must be inside an answer or an inline, between its anchors")
		} // the anchor has seen to it
	case syntax.Done:
		return p.done(n, s)
	default:
		if ok, err := p.claim(n, s, "@"+n.Name+" has not run"); !ok {
			return err
		}
		fresh := *n
		fresh.Params, fresh.UUID = params, newUUID()
		return map[string]func(*syntax.Node, scope) error{syntax.Answer: p.newAnswer, syntax.Inline: p.newInline, syntax.Task: p.newTask}[n.Name](&fresh, s)
	}
	return nil
}

func (p *pass) anchor(n *syntax.Node, s scope) error {
	defer func() { s.seen[n.UUID] = true }()
	switch n.Name {
	case syntax.Task:
		return p.task(n, s)
	case syntax.Inline:
		return p.inline(n, s)
	}
	return p.answer(n, s)
}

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

package document

import (
	"errors"
	"slices"

	"github.com/tenon/tenon/host/internal/document/syntax"
)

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
	*input
	included, rendered bool
	// task is the latest, and taskParent the anchor around it.
	task, taskParent *syntax.Node
	seen             map[string]bool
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

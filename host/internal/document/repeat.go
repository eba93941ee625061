package document

import (
	"slices"

	"github.com/tenon/tenon/host/internal/document/syntax"
)

// repeatIn returns the @repeat that an anchor holds, or nil.
func repeatIn(n *syntax.Node) *syntax.Node {
	if i := slices.IndexFunc(n.Children, func(child *syntax.Node) bool { return child.Kind == syntax.Tag && child.Name == syntax.Repeat }); i >= 0 {
		return n.Children[i]
	}
	return nil
}

// repeat takes the tag out of an anchor, and marks the anchor as to be done
// again. The old body stays until there is a new one.
func (p *pass) repeat(n, tag *syntax.Node, s scope, copied bool) error {
	if ok, err := p.claim(tag, s, "@repeat has not run"); !ok {
		return err
	}
	again := n.Directive
	again.Status, again.Params = repeat, tag.Params.Over(p.defaults).Over(n.Params)
	if len(tag.Args) > 0 {
		again.Args = tag.Args
	}
	if !copied {
		return p.edit(s, replacing(n, again.WriteBegin()), replacing(tag, ""))
	}
	again.UUID = syntax.NewUUID()
	return p.edit(s, replacing(n, again.WriteBegin()), replacing(tag, ""), replacing(n.End, again.WriteEnd()))
}

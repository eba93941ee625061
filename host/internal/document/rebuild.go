package document

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/host/internal/document/syntax"
)

// rebuild reads the output up to the end of an anchor, or of everything.
func (t *template) rebuild(inside *syntax.Node) (nodes []*syntax.Node, err error) {
	for len(t.parts) > 0 {
		if t.parts[0] != "" {
			nodes = append(nodes, &syntax.Node{Kind: syntax.Text, Source: syntax.Escape(t.parts[0])})
		}
		if t.parts = t.parts[1:]; len(t.parts) == 0 {
			break
		}
		original, n, err := t.next()
		switch {
		case err != nil:
			return nil, err
		case t.stretches[original] != nil:
			nodes = append(nodes, t.stretches[original]...)
			continue
		case inside != nil && original == inside.End:
			return nodes, nil
		case n.Kind == syntax.Anchor && n.End == nil:
			return nil, n.Errorf(t.file, "a template's block must not cross one end of an anchor")
		case n.Kind == syntax.Anchor && n.Name != syntax.Answer:
			if n.Children, err = t.rebuild(original); err != nil {
				return nil, err
			}
		}
		nodes = append(nodes, n)
	}
	if inside != nil {
		return nil, inside.Errorf(t.file, "a template's block must not cross one end of an anchor")
	}
	return nodes, nil
}

// next reads one mark, and returns its node and a copy with the values filled.
func (t *template) next() (original, filled *syntax.Node, err error) {
	number, err := strconv.Atoi(t.parts[0])
	if err != nil || number < 0 || number >= len(t.marked) {
		return nil, nil, &syntax.Error{File: t.file, Line: 1, Column: 1, Err: errors.New("a template's block that opens in a parameter must close in it")}
	}
	original, t.parts = t.marked[number], t.parts[1:]
	filled = new(*original)
	if strings.Contains(original.Source, "{{") {
		filled.Directive = original.Map(func(v syntax.Value) syntax.Value {
			if isTemplate(v) && len(t.parts) > 0 {
				if v.Text, t.parts = t.parts[0], t.parts[1:]; !t.keep {
					v.Source = syntax.EscapeBraces(v.Text)
				}
			}
			return v
		})
	}
	if len(t.parts) > 0 {
		t.parts[0] = strings.TrimPrefix(t.parts[0], "\n")
	}
	if t.keep && original.Kind != syntax.Comment && !slices.Contains([]string{syntax.Include, syntax.Set, syntax.Forget}, original.Name) {
		if t.made[original] {
			return nil, nil, original.Errorf(t.file, "a template repeats this @%s, which has only one place to write to; put the loop in a file for @inline", original.Name)
		} else if t.made == nil {
			t.made = map[*syntax.Node]bool{}
		}
		t.made[original] = true
	}
	return original, filled, nil
}

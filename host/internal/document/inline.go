package document

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tenon/tenon/host/internal/document/state"
	"github.com/tenon/tenon/host/internal/document/syntax"
)

func (p *pass) newInline(n *syntax.Node, s scope) error {
	body, err := p.copyIn(n, s)
	if err != nil {
		return err
	}
	n.Status = completed
	return p.edit(s, replacing(n, n.WriteBegin()+body+n.WriteEnd()))
}

func (p *pass) inline(n *syntax.Node, s scope) error {
	mark, err := p.store.Mark(n.Name, n.UUID)
	if err = p.tolerate(err); err != nil {
		return err
	}
	unfinished := mark != nil && mark.Status != state.Completed
	if n.Status == repeat || n.Body == "" && (unfinished || n.Status != completed) {
		if ok, err := p.claim(n, s, "this inline has not been copied"); !ok {
			return err
		}
		body, err := p.copyIn(n, s)
		if err == nil {
			err = p.save(n, &state.Mark{Status: state.Completed})
		}
		if err != nil {
			return err
		}
		return p.edit(s, withStatus(n, completed), edit{n.To, n.End.From, body})
	}
	if mark == nil || unfinished {
		ok, err := p.mayTidy(s)
		if ok {
			err = p.save(n, &state.Mark{Status: state.Completed})
		}
		if err != nil {
			return err
		}
	}
	return p.walk(n.Children, s.inside(n))
}

// copyIn returns an inline's body, or writes it to the inline's output.
func (p *pass) copyIn(n *syntax.Node, s scope) (string, error) {
	if len(s.anchors) >= maxNesting || slices.ContainsFunc(s.anchors, func(around *syntax.Node) bool {
		return around.Name == syntax.Inline && wanted(around) == wanted(n)
	}) {
		return "", fmt.Errorf("this inline copies itself, or nests more than %d deep", maxNesting)
	}
	path, data, err := p.target(n, n.Params)
	if err != nil {
		return "", err
	}
	f, err := readFile(path)
	if err != nil {
		return "", err
	}
	inert := p.isOutput(path)
	if inert {
		f.text = readOutput(f)
	}
	copied, skipped, err := slice(f.text, n.Params)
	if err != nil {
		return "", err
	}
	output, err := p.outputOf(n, s)
	switch {
	case err != nil:
		return "", err
	case inert && output != "":
		return "", p.writeOutput(n, output, copied, "")
	case inert:
		return protect(copied, s), nil
	case data == nil && output != "":
		return "", p.writeFile(n, output, copied, "")
	}
	// Blank lines stand in for those left out, so that errors have the file's numbers.
	doc, err := syntax.Parse(path, strings.Repeat("\n", skipped)+copied)
	if err != nil {
		return "", err
	}
	nodes := doc.Nodes
	if data != nil {
		nodes, err = render(path, nodes, data, false)
	}
	var b strings.Builder
	writeCopy(&b, nodes, func(t string) string {
		if data != nil && output == "" {
			return protect(syntax.Unescape(t), s)
		} else if data != nil {
			return syntax.Escape(syntax.Unescape(t))
		}
		return t
	})
	copied = withFinalNewline(strings.TrimPrefix(b.String(), strings.Repeat("\n", skipped)))
	if err == nil && output != "" {
		return "", p.writeFile(n, output, copied, "")
	}
	if data == nil && s.rendered && !usesVariables(path, doc.Nodes) {
		copied = syntax.EscapeBraces(copied)
	}
	return copied, err
}

// wanted is what an inline asks for.
func wanted(n *syntax.Node) string {
	return meaning(syntax.Value{Type: syntax.List, List: append(slices.Clip(n.Args), syntax.Value{Type: syntax.Map, Object: n.Params})})
}

// protect makes text stay text in a document.
func protect(t string, s scope) string {
	if t = syntax.Escape(t); s.rendered {
		return syntax.EscapeBraces(t)
	}
	return t
}

// usesVariables reports whether a file is meant as a template of the document
// that it is copied into. The braces in any other, such as code, are escaped.
func usesVariables(path string, nodes []*syntax.Node) bool {
	mentions := slices.ContainsFunc(strings.Split(syntax.Source(nodes), "{{")[1:], func(rest string) bool {
		inside, _, _ := strings.Cut(rest, "}}")
		return strings.Contains(inside, "$")
	})
	_, err := render(path, nodes, map[string]any{}, true)
	return mentions && err == nil
}

// writeCopy writes nodes with their values filled. A copied anchor gets a UUID of its own.
func writeCopy(b *strings.Builder, nodes []*syntax.Node, text func(string) string) {
	for _, n := range nodes {
		if n.Kind != syntax.Text && b.Len() > 0 && !strings.HasSuffix(b.String(), "\n") {
			b.WriteByte('\n')
		}
		switch {
		case n.Kind == syntax.Text:
			b.WriteString(text(n.Source))
		case n.Kind == syntax.Anchor:
			fresh := n.Directive
			fresh.UUID = newUUID()
			b.WriteString(fresh.WriteBegin())
			if n.Name == syntax.Answer {
				b.WriteString(n.Body)
			} else {
				writeCopy(b, n.Children, text)
			}
			b.WriteString(fresh.WriteEnd())
		case n.Kind == syntax.Tag && strings.Contains(n.Source, "{{"):
			b.WriteString(n.WriteTag())
		default:
			b.WriteString(n.Source)
		}
	}
}

// slice returns the lines that an inline's parameters select, and how many come before.
func slice(source string, params syntax.Object) (selected string, skipped int, err error) {
	lines := slices.Collect(strings.Lines(source))
	offset := func(key string, otherwise int) int {
		n, ok := params[key].Number()
		if params[key].Type == syntax.Absent {
			return otherwise
		} else if !ok || n != math.Trunc(n) {
			err = fmt.Errorf("%s must be a whole number", key)
		}
		return int(max(min(n, MaxFile), -MaxFile))
	}
	has := func(key string) func(string) bool {
		return func(line string) bool { return strings.Contains(line, params[key].Text) }
	}
	begin, end := offset("begin_line", 1)-1, offset("end_line", len(lines))
	if params["begin_marker"].Type != syntax.Absent {
		begin = max(slices.IndexFunc(lines, has("begin_marker")), 0) + offset("begin_line", 0)
	}
	if params["end_marker"].Type != syntax.Absent {
		end = len(lines)
		for i, line := range lines {
			if has("end_marker")(line) {
				end = i
			}
		}
		end += offset("end_line", 0)
	}
	if begin, end = max(begin, 0), min(end, len(lines)); begin >= end {
		return "", 0, err
	}
	return withFinalNewline(strings.Join(lines[begin:end], "")), begin, err
}

func withFinalNewline(s string) string {
	if s == "" || strings.HasSuffix(s, "\n") {
		return s
	}
	return s + "\n"
}

package document

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/host/internal/document/syntax"
)

// A document is parsed first and rendered second, so that no value can become a
// directive. The template is the document's text, with a mark in place of each
// other node: NUL, the node's number, each of its values that has a placeholder,
// and a line end, with a NUL after all but the last. Text files hold no NUL.
const (
	mark = "\x00"
	// braces stands for an escaped {{ while the template runs.
	braces = "\xff"
)

const stdinName = "$stdin"

// parseErrorFormat is how the library begins an error that has a place.
const parseErrorFormat = "Parse error on line %d:"

// render returns the nodes that a template yields for some data. If keep is
// set, values keep their placeholders for when they are written again.
func render(file string, nodes []*syntax.Node, data map[string]any, keep bool) ([]*syntax.Node, error) {
	t := &template{file: file, keep: keep}
	if t.add(nodes); !strings.Contains(t.source.String(), "{{") && !strings.Contains(t.source.String(), braces) {
		return nodes, nil
	}
	if read, unread := data[stdinName].(func() (string, error)); unread {
		input, err := "", error(nil)
		if mentions(t.source.String(), stdinName) {
			input, err = read()
		}
		if err != nil {
			return nil, err
		}
		data = maps.Clone(data)
		data[stdinName] = asText(input)
	}
	output, err := t.execute(data)
	if err != nil {
		return nil, t.explain(err)
	}
	t.parts = strings.Split(output, mark)
	return t.rebuild(nil)
}

// mentions reports whether some placeholder holds a word.
func mentions(source, word string) bool {
	return slices.ContainsFunc(strings.Split(source, "{{")[1:], func(rest string) bool {
		inside, _, _ := strings.Cut(rest, "}}")
		return strings.Contains(inside, word)
	})
}

type template struct {
	file   string
	keep   bool
	source strings.Builder
	marked []*syntax.Node
	// lines holds, for each line of the source, its line in the file from 0.
	lines []int
	parts []string
	made  map[*syntax.Node]bool
}

func isTemplate(v syntax.Value) bool { return strings.Contains(v.Source, "{{") }

func (t *template) write(s string, line, step int) {
	t.source.WriteString(strings.ReplaceAll(s, `\{{`, braces))
	for i := range strings.Count(s, "\n") {
		t.lines = append(t.lines, line+i*step)
	}
}

func (t *template) mark(n *syntax.Node) {
	s := mark + strconv.Itoa(len(t.marked)) + mark
	if strings.Contains(n.Source, "{{") {
		n.Map(func(v syntax.Value) syntax.Value {
			if isTemplate(v) {
				s += v.Source + mark
			}
			return v
		})
	}
	t.marked = append(t.marked, n)
	t.write(s+"\n", n.From, 0)
}

// add leaves out the bodies of answers: a reply is never a template.
func (t *template) add(nodes []*syntax.Node) {
	for _, n := range nodes {
		if n.Kind == syntax.Text {
			t.write(syntax.Unescape(n.Source), n.From, 1)
			continue
		}
		if t.mark(n); n.Kind == syntax.Anchor && n.Name != syntax.Answer {
			t.add(n.Children)
			t.mark(n.End)
		}
	}
}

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

func (t *template) explain(err error) error {
	line, message := 0, err.Error()
	if _, scanned := fmt.Sscanf(message, parseErrorFormat, &line); scanned == nil {
		_, message, _ = strings.Cut(message, "\n")
	}
	if t.lines = append(t.lines, slices.Max(append(t.lines, -1))+1); line > 0 {
		line = t.lines[min(line, len(t.lines))-1]
	}
	message, _, _ = strings.Cut(strings.ReplaceAll(message, mark, ""), "\n")
	return &syntax.Error{File: t.file, Line: line + 1, Column: 1, Err: fmt.Errorf(`the template is at fault: %.200s; write \{{ for the braces themselves`, message)}
}

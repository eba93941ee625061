// Package syntax reads and writes the directive language of documents. It works
// on text with LF line ends, and every node is a run of whole lines.
package syntax

import (
	"fmt"
	"strings"
)

// A Kind is what a node is.
type Kind int

// The kinds of node.
const (
	Text Kind = iota
	Comment
	Tag
	// An Anchor is a begin line, a body and an end line.
	Anchor
)

// The names of tags. The first three become anchors.
const (
	Answer  = "answer"
	Inline  = "inline"
	Task    = "task"
	Include = "include"
	Repeat  = "repeat"
	Set     = "set"
	Forget  = "forget"
	Done    = "done"
)

// A Node is a piece of a document.
type Node struct {
	Kind Kind
	// Source is the text as written: for an anchor, only that of its beginning.
	Source string
	// Lines From up to To, counted from 0, hold Source. Column is from 1.
	From, To, Column int
	Directive

	// The rest belongs to an anchor. Body is the source of its Children.
	Children []*Node
	Body     string
	End      *Node
}

// A Directive is what a tag or an anchor says.
type Directive struct {
	Name         string
	UUID, Status string
	Params       Object
	Args         []Value
}

// A Document is a parsed text.
type Document struct {
	Nodes []*Node
	// Warnings are about things that stop nothing.
	Warnings []*Error
}

// Source returns the text that nodes were parsed from.
func Source(nodes []*Node) string {
	var b strings.Builder
	for _, n := range nodes {
		b.WriteString(n.Source)
		if n.Kind == Anchor {
			b.WriteString(Source(n.Children) + n.End.Source)
		}
	}
	return b.String()
}

// Walk visits nodes in the order of the text, bodies included.
func Walk(nodes []*Node, visit func(*Node)) {
	for _, n := range nodes {
		visit(n)
		Walk(n.Children, visit)
	}
}

// An Error is a fault at a place, counted from 1.
type Error struct {
	File         string
	Line, Column int
	Err          error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d:%d: %v", e.File, e.Line, e.Column, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an error at a node of a file.
func (n *Node) Errorf(file, format string, args ...any) *Error {
	return &Error{file, n.From + 1, max(n.Column, 1), fmt.Errorf(format, args...)}
}

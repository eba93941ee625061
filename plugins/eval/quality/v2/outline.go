package quality

import (
	"strings"

	"github.com/yuin/goldmark/ast"

	"github.com/tenon/tenon/plugins/eval/internal/markdown"
)

type blockKind int

const (
	paragraph blockKind = iota
	heading
	code
	table
	markup // a comment or a rule, which instructs nobody
)

// A block is a leaf of the document.
type block struct {
	kind   blockKind
	offset int // in the body
	text   string
	node   ast.Node
	top    ast.Node  // its ancestor among the document's children
	list   *ast.List // the list in which it opens an item
	quoted bool
}

func (b block) end() int { return b.offset + len(b.text) }

// outline returns the leaves of doc in order.
func outline(doc *markdown.Document, body string) []block {
	blocks := make([]block, 0, min(len(doc.Source)/64+1, 1024))
	var visit func(n, top ast.Node, quoted bool)
	visit = func(n, top ast.Node, quoted bool) {
		b := block{node: n, top: top, quoted: quoted, offset: max(n.Pos(), 0)}
		switch n.(type) {
		case *ast.List, *ast.ListItem, *ast.Blockquote:
			for child := n.FirstChild(); child != nil; child = child.NextSibling() {
				visit(child, top, quoted || n.Kind() == ast.KindBlockquote)
			}
			return
		case *ast.Paragraph, *ast.TextBlock:
		case *ast.Heading:
			b.kind = heading
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			b.kind = code
		default:
			b.kind = markup
		}
		if lines := n.Lines(); lines.Len() > 0 {
			b.offset = lines.At(0).Start
			b.text = body[b.offset:lines.At(lines.Len()-1).Stop]
		}
		if b.kind == paragraph && hasTableRule(b.text) {
			b.kind = table
		}
		if item, ok := n.Parent().(*ast.ListItem); ok && n.PreviousSibling() == nil {
			b.list, _ = item.Parent().(*ast.List)
		}
		blocks = append(blocks, b)
	}
	for n := doc.Root.FirstChild(); n != nil; n = n.NextSibling() {
		visit(n, n, false)
	}
	return blocks
}

// hasTableRule finds the line under a table's header. CommonMark has no tables,
// so they arrive as paragraphs.
func hasTableRule(s string) bool {
	if !strings.Contains(s, "|") {
		return false
	}
	for line := range strings.Lines(s) {
		if strings.Trim(line, "|-: \t\n") == "" && strings.Contains(line, "|") && strings.Contains(line, "-") {
			return true
		}
	}
	return false
}

package markdown

import (
	"slices"
	"strings"
)

// A Kind is a type of Block.
type Kind uint8

// The kinds of block. Markup is a comment or a rule.
const (
	Paragraph Kind = iota
	Heading
	Code
	Markup
)

// A Block is a leaf of a document.
type Block struct {
	// Text is a slice of the body from Offset, without the marks that open the
	// block. Later lines keep their indent and quote marks.
	Text   string
	Offset int
	// Group is shared by the blocks of one top-level list or quote, and List by
	// those that open the items of one list. Both count from 1.
	Group, List int
	// Fence is a fenced block's opening line.
	Fence                     Fence
	Kind                      Kind
	Level                     uint8 // of a heading
	Ordered, Quoted, Unclosed bool
}

// Outline returns the blocks of body, within MaxBytes and MaxLines. It reads
// each line once and builds no tree, which makes it many times faster than
// Parse. In return it does not count levels of quoting, and a fence ends only
// at its closing line, not with the list that holds it. The result
// overwrites blocks, which may be nil.
func Outline(blocks []Block, body string) []Block {
	source := clip(body)
	o := outliner{source: source, blocks: slices.Grow(blocks[:0], min(len(source)/64+1, 1024))}
	for o.next < len(source) {
		o.readBlock(o.readLine())
	}
	if n := len(o.blocks); n > 0 && len(source) < len(body) {
		o.blocks[n-1].Unclosed = false // it may close in the rest
	}
	return o.blocks
}

type outliner struct {
	source     string
	next       int // the offset of the next line
	blocks     []Block
	lists      []openList
	listCount  int
	group      int
	continuing bool // the last line was a paragraph's
	quoted     bool // the last line was in a quote
}

type openList struct {
	id, contentIndent int
	ordered           bool
}

// A line's text starts at offset, after its indent and quote marks.
type line struct {
	text           string
	offset, indent int
	quoted         bool
}

func (o *outliner) readLine() line {
	text, _, _ := strings.Cut(o.source[o.next:], "\n")
	l, end := line{}, o.next+len(text)
	o.next = min(end+1, len(o.source))
	for ; text != "" && (text[0] == ' ' || text[0] == '\t' || text[0] == '>'); text = text[1:] {
		l.indent++
		if text[0] == '\t' {
			l.indent += 3
		}
		l.quoted = l.quoted || text[0] == '>'
	}
	l.text, l.offset = text, end-len(text)
	return l
}

func (o *outliner) readBlock(l line) {
	continuing, wasQuoted := o.continuing && (o.quoted || !l.quoted), o.quoted
	o.continuing, o.quoted = false, l.quoted
	if l.text == "" {
		return
	}
	rule, level, fence := isRule(l.text), headingLevel(l.text), openingFence(l.text)
	width, ordered := itemMarker(l.text)
	comment := strings.HasPrefix(l.text, "<!--")
	if continuing {
		last := &o.blocks[len(o.blocks)-1]
		if len(o.lists) == 0 && isUnderline(l.text) {
			last.Kind, last.Level = Heading, 2
			if l.text[0] == '=' {
				last.Level = 1
			}
			return
		}
		if !rule && !comment && level == 0 && fence == "" && width == 0 {
			last.Text, o.continuing = o.source[last.Offset:o.next], true
			return
		}
	}
	var sibling openList
	for n := len(o.lists); n > 0 && l.indent < o.lists[n-1].contentIndent; n-- {
		sibling, o.lists = o.lists[n-1], o.lists[:n-1]
	}
	isItem := width > 0 && !rule
	sameList := isItem && sibling.id != 0 && sibling.ordered == ordered
	nested := len(o.lists) > 0
	if !nested && !sameList && (!l.quoted || !wasQuoted) {
		o.group++
	}
	b := Block{Group: o.group, Quoted: l.quoted}
	if isItem {
		if !sameList {
			o.listCount++
			sibling.id = o.listCount
		}
		o.lists = append(o.lists, openList{sibling.id, l.indent + width, ordered})
		b.List, b.Ordered = sibling.id, ordered
		l.text, l.offset, l.indent = l.text[width:], l.offset+width, l.indent+width
		fence = openingFence(l.text)
	}
	b.Text, b.Offset = o.source[l.offset:o.next], l.offset
	switch {
	case fence != "":
		o.readFence(&b, l, fence)
	case comment:
		for b.Kind = Markup; !strings.Contains(l.text, "-->") && o.next < len(o.source); {
			l = o.readLine()
		}
	case l.indent >= 4 && !nested && !isItem && !l.quoted:
		b.Kind = Code
	case rule:
		b.Kind = Markup
	case level > 0:
		title := strings.TrimLeft(l.text[level:], " \t")
		b.Kind, b.Level, b.Text, b.Offset = Heading, uint8(level), title, l.offset+len(l.text)-len(title)
	default:
		o.continuing = true
	}
	o.blocks = append(o.blocks, b)
}

func (o *outliner) readFence(b *Block, opening line, marker string) {
	b.Kind, b.Fence, b.Offset = Code, Fence{opening.offset, marker}, o.next
	for o.next < len(o.source) {
		start := o.next
		l := o.readLine()
		if strings.HasPrefix(l.text, marker) && l.indent < opening.indent+4 && l.quoted == opening.quoted &&
			strings.TrimSpace(strings.TrimLeft(l.text, marker[:1])) == "" {
			b.Text = o.source[b.Offset:start]
			return
		}
	}
	b.Text, b.Unclosed = o.source[b.Offset:], true
}

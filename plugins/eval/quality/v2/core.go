package quality

import (
	"strings"

	"github.com/yuin/goldmark/ast"
)

// maxExampleBytes is the size of code that is too long to be worth reading.
const maxExampleBytes = 16 << 10

// The core of a body runs up to its last anchor: a new sentence, table or piece
// of code about the skill's subject. Only the core can supply steps, an example
// or substance. Whether a block is an anchor depends on nothing after it, so
// appended text changes the core only if it holds an anchor itself.
type core struct {
	blocks []block // without padding and repeats
	end    int     // in the body
}

// findCore also reports the padding that it meets.
func (c *checker) findCore(blocks []block, about *subject) core {
	v := sharedVocabulary()
	var (
		p       passage
		found   core
		kept    = make([]block, 0, len(blocks))
		seen    = make(map[string]int, len(blocks))
		anchor  ast.Node // the last top-level block to hold an anchor
		opened  bool     // the body's language is settled
		tainted bool     // by filler, after which nothing anchors
		known   = about.language != unlisted
	)
	for i, b := range blocks {
		// A heading, like a list's items, adds up with what follows.
		if i > 0 && b.top != blocks[i-1].top && blocks[i-1].kind != heading || b.kind == heading {
			about.startPassage()
		}
		if b.kind == markup || b.kind == code && len(b.text) > maxExampleBytes {
			kept = append(kept, b)
			continue
		}
		translated := false
		if !opened && b.kind == paragraph {
			if in := languageOf(b.text, v); in != 0 {
				opened, known = true, in != unlisted
				translated = about.language != 0 && in&about.language == 0 || about.language == 0 && in&english == 0
			}
		}
		p.read(b.text, v, known && b.kind == paragraph)
		if b.kind != code && c.checkPadding(b, &p, known) {
			tainted = tainted || p.isFiller()
			continue
		}
		if p.isFiller() || b.kind == paragraph && c.checkRepeats(b, seen) {
			continue
		}
		kept = append(kept, b)
		// A title names the subject. So must the opening of a body in another
		// language than the description's, as the two share no words.
		if translated || i == 0 && b.kind == heading {
			about.state(p.terms)
		}
		about.remember(p.terms)
		if b.top != anchor && !tainted && (b.kind == heading || canAnchor(b, &p)) {
			ties := about.weigh(p.terms)
			// Less will do for the first anchor, as nothing is learnt yet.
			if b.kind != heading && (ties >= anchorWeight || anchor == nil && ties >= statedWeight) {
				anchor = b.top
			}
		}
		if b.top == anchor {
			found = core{kept, b.end()}
			about.learn()
		}
	}
	return found
}

func canAnchor(b block, p *passage) bool {
	switch b.kind {
	case paragraph:
		return p.isSentence()
	case code:
		return hasSyntax(b.text)
	case table:
		return true
	}
	return false
}

// hasSyntax tells code, commands and data from bare words in a fence.
func hasSyntax(s string) bool {
	return strings.ContainsAny(s, `=(){}[]<>/$"|:`) || strings.Contains(s, " -")
}

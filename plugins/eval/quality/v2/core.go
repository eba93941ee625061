package quality

import (
	"slices"
	"strings"
)

// maxExampleBytes is the size of code that is too long to be worth reading.
const maxExampleBytes = 16 << 10

// The core of a body runs up to its last anchor: a new sentence, table or piece
// of code that adds to the skill's subject. Only the core can supply steps, an example
// or substance. Whether a block is an anchor depends on nothing after it, so
// appended text changes the core only if it holds an anchor itself.
type core struct {
	blocks []block // without padding and repeats
	end    int     // in the body
}

// findCore also reports the padding that it meets.
func (c *checker) findCore(blocks []block, about *subject) core {
	v := sharedVocabulary()
	c.kept = slices.Grow(c.kept[:0], len(blocks))
	var (
		p       = &c.passage
		found   core
		kept    = c.kept
		anchor  int  // the last top-level block to hold an anchor
		opened  bool // the body's language is settled
		tainted bool // by filler, after which nothing anchors
		known   = about.language != unlisted
	)
	for i, b := range blocks {
		// A heading, like a list's items, adds up with what follows.
		if i > 0 && b.Group != blocks[i-1].Group && blocks[i-1].Kind != heading || b.Kind == heading || b.tail {
			about.startPassage()
		}
		if b.Kind == markup || b.Kind == code && len(b.Text) > maxExampleBytes {
			kept = append(kept, b)
			continue
		}
		translated := false
		if !opened && b.Kind == paragraph {
			if in := languageOf(b.Text, v); in != 0 {
				opened, known = true, in != unlisted
				translated = about.language != 0 && in&about.language == 0 || about.language == 0 && in&english == 0
			}
		}
		p.read(b.Text, v, known && b.Kind == paragraph)
		if b.Kind != code && c.checkPadding(b, p, known) {
			tainted = tainted || p.isFiller()
			continue
		}
		if p.isFiller() || b.Kind == paragraph && c.checkRepeats(b) {
			continue
		}
		kept = append(kept, b)
		about.remember(p.terms)
		// A title names the subject. So must the opening of a body in another
		// language than the description's, as the two share no words.
		isTitle := i == 0 && b.Kind == heading
		if isTitle || translated {
			about.state(p.terms)
		}
		// The rest of a list or a quote goes with its anchor.
		inCore := b.Group == anchor && !b.tail
		if !inCore && !isTitle && !tainted && (b.Kind == heading || canAnchor(b, p)) {
			ties, own := about.weigh(p.terms)
			// Less will do for the first anchor, as nothing is learnt yet.
			inCore = b.Kind != heading && own && (ties >= anchorWeight || anchor == 0 && ties >= statedWeight) &&
				about.gains(p.terms, newTermsNeeded(b, anchor == 0))
		}
		if inCore {
			anchor, found = b.Group, core{kept, b.end()}
			about.learn()
		}
	}
	return found
}

// newTermsNeeded keeps out stock advice around the subject's own nouns. One new
// term may be a stock word that the vocabulary lacks, so it does only for an
// example or inline code, or an opening sentence that brings no list with it.
func newTermsNeeded(b block, first bool) int {
	if b.Kind != paragraph || strings.Contains(b.Text, "`") || first && b.List == 0 && !b.Quoted {
		return 1
	}
	return 2
}

func canAnchor(b block, p *passage) bool {
	switch b.Kind {
	case paragraph:
		return p.isSentence()
	case code:
		return hasSyntax(b.Text)
	case table:
		return true
	}
	return false
}

// hasSyntax tells code, commands and data from bare words in a fence.
func hasSyntax(s string) bool {
	return strings.ContainsAny(s, `=(){}[]<>/$"|:`) || strings.Contains(s, " -")
}

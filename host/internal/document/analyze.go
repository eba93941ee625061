package document

import (
	"cmp"
	"context"
	"strings"

	"github.com/tenon/tenon/host/internal/document/syntax"
)

// An Anchor is what is on record of one anchor.
type Anchor struct {
	Kind     string `json:"kind"`
	UUID     string `json:"uuid"`
	Line     int    `json:"line"`
	Status   string `json:"status"`
	Query    string `json:"query"`
	Reply    string `json:"reply"`
	RawReply string `json:"raw_reply"`
}

// Analyze lists the anchors of the document alone whose UUID has a prefix. It
// evaluates nothing, so it works where a run fails.
func (j Job) Analyze(prefix string) ([]Anchor, error) {
	p := &pass{run: j.newRun(context.Background(), false), elsewhere: map[string]map[string]bool{}}
	f, err := p.open(p.Path)
	if err != nil {
		return nil, err
	}
	doc, err := f.parse()
	if err != nil {
		return nil, err
	}
	anchors, s := []Anchor{}, scope{sheet: &sheet{input: f}}
	syntax.Walk(doc.Nodes, func(n *syntax.Node) {
		if err != nil || n.Kind != syntax.Anchor || !strings.HasPrefix(n.UUID, strings.ToLower(prefix)) {
			return
		}
		listed := Anchor{Kind: n.Name, UUID: n.UUID, Line: n.From + 1, Status: n.Status}
		if n.Name == syntax.Answer {
			err = p.describe(n, s, &listed)
		}
		anchors = append(anchors, listed)
	})
	return anchors, err
}

func (p *pass) describe(n *syntax.Node, s scope, listed *Anchor) error {
	whole, err := p.whole(&answer{Node: n})
	listed.Query, listed.Reply, listed.RawReply = whole.Query, cmp.Or(whole.Reply, syntax.Unescape(n.Body)), whole.RawReply
	// Where an output is depends on the flags of a run, so there the anchor's word stands.
	if err == nil && n.Params["output"].Type == syntax.Absent {
		var a *answer
		if a, err = p.openAnswer(n, s); err == nil {
			listed.Status = a.status()
		}
	}
	return err
}

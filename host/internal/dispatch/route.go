package dispatch

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/host/internal/gate"
	"github.com/tenon/tenon/host/internal/gate/dataset"
	"github.com/tenon/tenon/host/internal/gate/definition"
	"github.com/tenon/tenon/internal/text"
	"github.com/tenon/tenon/sdk/policy"
)

// A Candidate is an entry component that a request might be meant for.
type Candidate struct {
	Component   string  `json:"component"`
	Description string  `json:"description"`
	Confidence  float64 `json:"confidence"`
}

// route chooses the entry. A gate decides among several, and never guesses.
func (s *session) route(ctx context.Context) (string, []Candidate, error) {
	entries := s.entries()
	if len(entries) == 1 {
		return entries[0], nil, nil
	}
	var rows []dataset.Row
	for _, id := range entries {
		c := s.components[id]
		for _, words := range append([]string{strings.NewReplacer("_", " ", "-", " ").Replace(id), c.Description}, c.Examples...) {
			if words = dataset.Normal(words); words != "" {
				rows = append(rows, dataset.Row{Input: policy.Input{Text: words}, Label: id})
			}
		}
	}
	in, err := dataset.Encode(text.Clip(s.Request, 10_000), nil, nil)
	if err != nil {
		return "", nil, err
	}
	def, err := definition.FromLabels(s.Profile.Profile, entries)
	if err != nil {
		return "", nil, err
	}
	g, err := gate.FromFew(ctx, def, s.Policies, rows)
	if err != nil {
		return "", nil, err
	}
	defer g.Close()
	d, err := g.Decide(ctx, in)
	if err != nil {
		return "", nil, err
	}
	var candidates []Candidate
	for _, c := range d.Trace.Candidates {
		candidates = append(candidates, Candidate{c.Label, s.components[c.Label].Description, c.Confidence})
	}
	if d.ID != nil {
		return *d.ID, candidates, nil
	}
	if d.Trace.Cause == definition.Empty || d.Trace.Cause == definition.Unfamiliar {
		candidates = nil // the ranking means nothing
		for _, id := range entries {
			candidates = append(candidates, Candidate{Component: id, Description: s.components[id].Description})
		}
	}
	var list strings.Builder
	for _, c := range candidates {
		fmt.Fprintf(&list, "\n  --component %s  %s", c.Component, text.Clip(strings.Join(strings.Fields(c.Description), " "), 100))
	}
	return "", candidates, refusef("unroutable", "cannot tell which component the request is for (%s); choose one:%s", d.Trace.Reason, list.String())
}

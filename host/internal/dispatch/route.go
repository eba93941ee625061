package dispatch

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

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

const functionWords = " a about an and any are as at be been by can could did do does for from had has have how i if in is it its " +
	"me my of on or our please should so that the their them there these this to us was we were what when where which who why will with would you your "

// topic leaves out English function words. With so few rows, whichever
// component happened to use one would attract every request that has it.
func topic(s string) string {
	return strings.Join(slices.DeleteFunc(strings.Fields(dataset.Normal(s)), func(word string) bool {
		word = strings.TrimSuffix(strings.ToLower(strings.TrimFunc(word, unicode.IsPunct)), "'s")
		return strings.Contains(functionWords, " "+word+" ")
	}), " ")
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
			if words = topic(words); words != "" {
				rows = append(rows, dataset.Row{Input: policy.Input{Text: words}, Label: id})
			}
		}
	}
	in, err := dataset.Encode(topic(text.Clip(s.Request, 10_000)), nil, nil)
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

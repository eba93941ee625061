package serve

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/host"
	"github.com/tenon/tenon/host/internal/gate/definition"
	"github.com/tenon/tenon/internal/suggest"
	"github.com/tenon/tenon/internal/text"
)

type decideInput struct {
	Text    string         `json:"text,omitempty" jsonschema:"the words to decide on"`
	Fields  map[string]any `json:"fields,omitempty" jsonschema:"what else is known of the thing to decide on"`
	Context map[string]any `json:"context,omitempty" jsonschema:"the application's state"`
}

// syncGates gives each gate of the project a tool, and takes away those of gates that are gone.
func (s *Server) syncGates(old, next *generation) {
	for name, path := range next.gates {
		description := "Picks one of a fixed set of decisions, or abstains. It runs nothing."
		if def, err := definition.Read(path); err != nil {
			s.config.Host.Warn(err.Error())
		} else {
			description += " The decisions are: " + text.Clip(strings.Join(def.LabelNames(), ", "), 1000) + "."
		}
		tool := &mcp.Tool{Name: "decide_" + name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
		addTool(s, deciding, tool, func(c call, in decideInput) (host.Decision, error) { return c.decide(c, name, in) })
	}
	if old != nil {
		for name := range old.gates {
			if next.gates[name] == "" {
				s.mcp.RemoveTools("decide_" + name)
			}
		}
	}
}

func (g *generation) decide(ctx context.Context, gate string, in decideInput) (host.Decision, error) {
	path, ok := g.gates[gate]
	if !ok {
		hint := suggest.HintOrList(gate, slices.Sorted(maps.Keys(g.gates)))
		return host.Decision{}, &failure{notFound, fmt.Sprintf("tenon.yaml has no %q under gates%s", text.Clip(gate, 60), hint)}
	}
	d, err := g.Decide(ctx, host.DecideRequest{Gate: path, Text: in.Text, Fields: in.Fields, Context: in.Context})
	if d.Abstain && ctx.Err() == nil {
		err = nil // a later policy failed, as its trace says, and the abstention stands
	}
	return d, err
}

package dispatch

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/host/internal/profile/ir"
	"github.com/tenon/tenon/internal/suggest"
	"github.com/tenon/tenon/internal/text"
)

// Variants that name one another can multiply.
const (
	maxPrompt     = 16 << 20
	maxExpansions = 100_000
)

// frameComponent writes what every step of a component is told first.
func (s *session) frameComponent(c *ComponentPlan) (problems []string) {
	var parts []string
	if c.Brief != nil {
		brief, err := s.fillSlots(c.Component, *c.Brief)
		if parts = append(parts, brief); err != nil {
			problems = append(problems, err.Error())
		}
	}
	values := map[string]any{}
	maps.Copy(values, c.Binds)
	for _, p := range c.Params {
		value, given := s.Params[p.Name]
		// Tiers are the model binding, and an MCP server is the connection.
		provided := p.Name == "model_binding" || p.Name == "connection" && c.usesServers()
		if p.Source != "" && given {
			values[p.Name] = value
		} else if p.Source != "" && !provided {
			problems = append(problems, fmt.Sprintf("param %s is runtime-injected; pass --param %[1]s=VALUE", p.Name))
		}
	}
	if len(values) > 0 {
		parts = append(parts, "Parameters: "+compactJSON(values))
	}
	for _, asset := range c.Assets {
		parts = append(parts, "The working folder has the file "+asset.Path+".")
	}
	if c.Effect.Outcome.Kind == mutation {
		parts = append(parts, "You can only propose the change. Nothing is applied, so do not say that it was.")
	}
	c.framing = strings.TrimSpace(strings.Join(parts, "\n\n"))
	return problems
}

func compactJSON(v any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // only values that came from JSON
	return strings.TrimSpace(b.String())
}

func (s *session) checkParamNames() error {
	var injected []string
	for _, c := range s.Profile.Components {
		for _, p := range c.Params {
			if p.Source != "" && !slices.Contains(injected, p.Name) {
				injected = append(injected, p.Name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Params)) {
		if !slices.Contains(injected, name) {
			return fmt.Errorf("no component has a runtime-injected param %q%s", name, suggest.HintOrList(name, injected))
		}
	}
	return nil
}

func (s *session) checkSlotNames() error {
	all := slices.Clone(s.Profile.Slots)
	for _, c := range s.Profile.Components {
		all = append(all, c.Slots...)
	}
	keys := map[string][]string{}
	for _, slot := range all {
		keys[slot.Name] = slices.AppendSeq(keys[slot.Name], maps.Keys(slot.Variants))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Slots)) {
		if known, ok := keys[name]; !ok {
			return fmt.Errorf("the profile has no slot %q%s", name, suggest.HintOrList(name, slices.Sorted(maps.Keys(keys))))
		} else if key := s.Slots[name]; key != "" && !slices.Contains(known, key) {
			return fmt.Errorf("slot %s has no variant %q%s", name, key, suggest.HintOrList(key, slices.Sorted(slices.Values(known))))
		}
	}
	return nil
}

// fillSlots replaces each {{ slot.NAME }} by its chosen variant.
func (s *session) fillSlots(c *ir.Component, template string) (string, error) {
	f := filler{choices: s.Slots, slots: slices.Concat(c.Slots, s.Profile.Slots)}
	err := f.fill(template, nil)
	return f.out.String(), err
}

type filler struct {
	choices    map[string]string
	slots      []ir.Slot
	out        strings.Builder
	expansions int
}

func (f *filler) fill(template string, within []string) error {
	for {
		before, rest, _ := strings.Cut(template, "{{")
		inside, after, closed := strings.Cut(rest, "}}")
		name, isSlot := strings.CutPrefix(strings.TrimSpace(inside), "slot.")
		switch {
		case f.out.Len() > maxPrompt || f.expansions > maxExpansions:
			return errors.New("its slots expand past the limit of " + text.Size(maxPrompt))
		case !closed:
			f.out.WriteString(template)
			return nil
		case !isSlot:
			f.out.WriteString(before + "{{" + inside + "}}")
		case slices.Contains(within, name):
			return fmt.Errorf("slots refer to one another: %s -> %s", strings.Join(within, " -> "), name)
		default:
			f.out.WriteString(before)
			f.expansions++
			variant, err := f.variant(name)
			if err == nil {
				err = f.fill(variant, append(slices.Clip(within), name))
			}
			if err != nil {
				return err
			}
		}
		template = after
	}
}

func (f *filler) variant(name string) (string, error) {
	i := slices.IndexFunc(f.slots, func(s ir.Slot) bool { return s.Name == name })
	if i < 0 {
		return "", fmt.Errorf("slot %q is not declared; compile the profile again", name)
	}
	slot := f.slots[i]
	key, chosen := f.choices[name]
	switch {
	case chosen && key == "":
		return "", nil
	case !chosen && slot.PresentWhen != nil:
		return "", fmt.Errorf("slot %s is present when %q, which only you can judge; pass --slot %[1]s=%[3]s, or --slot %[1]s= to remove it", name, *slot.PresentWhen, slot.Default)
	case !chosen:
		key = slot.Default
	}
	variant, ok := slot.Variants[key]
	if !ok {
		return "", fmt.Errorf("slot %s has no variant %q", name, key)
	}
	return variant, nil
}

package profile

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/host/internal/profile/ir"
	"github.com/tenon/tenon/internal/text"
)

// A unit is a mount with its component.
type unit struct {
	*compiler
	mount     mount
	component *componentFile
	dir       string
	ceiling   *scope
}

func (u *unit) compile() ir.Component {
	c, id := u.component, u.mount.use.value
	realization := c.realization
	if u.mount.realization.set {
		realization = u.mount.realization
	}
	u.customary(c.kind, "analytical", "assertive", "mutating", "constitutive", "orchestrating")
	u.customary(realization, "skill", "tool", "gated-tool")
	u.customary(c.bindingMode, "runtime_selected", "pinned")
	u.customary(c.trigger, "one_shot", "scheduled", "event")
	u.spend(u.mount.use.at, len(u.project)+len(u.systemPrompt))
	out := ir.Component{
		ID: id, Entrypoint: u.mount.isEntry(), Verb: c.verb.value, Type: c.kind.value, RealizationKind: realization.value,
		ContextBinding:      ir.Binding{Project: u.project, BindingMode: c.bindingMode.value},
		ContextRequirements: values(c.requirements.value), BorrowedActions: values(c.actions.value),
		Trigger: ir.Trigger{Kind: c.trigger.value}, Effect: c.effect, Eval: c.eval, EvalRef: id + ".eval",
		Guardrails: u.compileGuardrails(), Assets: u.compileAssets(),
	}
	u.compileSelector(&out)
	params, bound := u.compileParams(&out)
	u.compilePreconditions(&out, params, bound)

	slots := u.newLayer(quote(id), c.slots, u.profileSlots)
	u.compileSteps(&out, u.compileCapabilities(&out), slots)
	out.Brief, out.Slots = u.compileBrief(slots), u.compileSlots(u.dir, slots)
	u.checkUsed(slots)
	return out
}

// compileCapabilities returns the effective capabilities.
func (u *unit) compileCapabilities(out *ir.Component) *scope {
	authored := u.component.capabilities
	effective := &scope{partial: authored.bad}
	require := func(capability word, why string) {
		out.RequiredCapabilities = append(out.RequiredCapabilities, capability.value)
		if effective.add(capability) {
			u.warnf(capability.at, "duplicate-name", "the capability %s is listed twice; keep one", quote(capability.value))
		} else if u.profile.ceiling.set && u.ceiling.lacks(capability) {
			u.errorf(capability.at, "ceiling-exceeded", "%s requires %s%s, which is outside the profile's capability_ceiling; add that exact name to the ceiling, or unmount the component",
				quote(out.ID), quote(capability.value), why)
		}
	}
	out.RequiredCapabilities = []string{}
	for _, capability := range authored.value {
		require(capability, "")
	}
	for _, s := range u.component.steps.value {
		if len(s.calls.value) > 0 && !effective.has(ir.Invocation) {
			require(word{value: ir.Invocation, at: s.calls.at, set: true}, " for its calls")
		}
		effective.partial = effective.partial || s.calls.bad
	}
	return effective
}

// compileSelector sets the text by which a request is routed.
func (u *unit) compileSelector(out *ir.Component) {
	c := u.component
	for _, w := range append([]word{c.description}, c.examples.value...) {
		if strings.Contains(w.value, "{{") {
			u.errorf(w.at, "selector-invalid", `a description or an example takes no placeholder; remove the "{{"`)
		}
	}
	out.Description = strings.TrimSpace(c.description.value)
	for _, example := range c.examples.value {
		if trimmed := strings.TrimSpace(example.value); trimmed != "" {
			out.Examples = append(out.Examples, trimmed)
		}
	}
	if len(out.Examples) > 0 && out.Description == "" && !c.description.bad {
		u.errorf(c.examples.at, "selector-invalid", "examples need a description; add one that says what the component is for")
	}
}

func (u *unit) compileBrief(slots *layer) *string {
	own := u.component.brief
	if u.mount.brief.given() {
		own = u.mount.brief
	}
	brief := u.render(own, slots)
	if u.systemPrompt == "" && !own.set || u.spent > maxTotalText {
		return nil
	}
	brief = strings.Join(slices.DeleteFunc([]string{u.systemPrompt, brief}, func(s string) bool { return s == "" }), "\n\n")
	return &brief
}

func (u *unit) compileGuardrails() []ir.Guardrail {
	patches := map[string]entry[field[bool]]{}
	for _, patch := range u.mount.patches.value {
		patches[patch.key.value] = patch
	}
	all := []ir.Guardrail{}
	declared := &scope{partial: u.component.guardrails.bad}
	for _, g := range u.component.guardrails.value {
		if declared.add(g.name) {
			u.warnf(g.name.at, "duplicate-name", "the guardrail %s is declared twice; keep one", quote(g.name.value))
		}
		locked, known := u.lockOf(g)
		if patch, ok := patches[g.name.value]; ok && known && locked {
			u.errorf(patch.key.at, "guardrail-locked", "the guardrail %s is locked by %s, so a profile cannot patch it; remove the patch",
				quote(g.name.value), quote(u.mount.use.value))
		} else if patch.value.set {
			locked = patch.value.value
		}
		all = append(all, ir.Guardrail{Name: g.name.value, Locked: locked, Scope: g.scope.pointer(), Threshold: g.threshold.value.data})
	}
	for _, patch := range u.mount.patches.value {
		if declared.lacks(patch.key) {
			u.warnf(patch.key.at, "ignored-override", "%s has no guardrail %s, so the patch is ignored%s", quote(u.mount.use.value), quote(patch.key.value), declared.hint(patch.key))
		}
	}
	return all
}

func (r *report) lockOf(g guardrail) (locked, known bool) {
	switch {
	case g.locked.bad || g.overridable.bad:
	case !g.locked.set && !g.overridable.set:
		r.errorf(g.name.at, "guardrail-invalid", "the guardrail %s has neither locked nor overridable; add one", quote(g.name.value))
	case g.locked.set && g.overridable.set && g.locked.value == g.overridable.value:
		r.errorf(g.overridable.at, "guardrail-invalid", "the guardrail %s contradicts itself: locked and overridable are both %t; keep one", quote(g.name.value), g.locked.value)
	default:
		return g.locked.value || g.overridable.set && !g.overridable.value, true
	}
	return false, false
}

func (u *unit) compileAssets() (all []ir.Asset) {
	for _, ref := range u.component.assets.value {
		if u.assetBytes > maxTotalAssets {
			break
		}
		_, data, ok := u.readRef(u.dir, ref, maxAssetBytes)
		if !ok {
			continue
		}
		if u.assetBytes += len(data); u.assetBytes > maxTotalAssets {
			u.errorf(ref.at, "too-large", "the profile's assets pass %s here; drop some", text.Size(maxTotalAssets))
		}
		u.assets[u.mount.use.value+"/"+ref.value] = data
		all = append(all, ir.Asset{Path: ref.value, Bytes: int64(len(data)), Hash: fmt.Sprintf("sha256:%x", sha256.Sum256(data))})
	}
	return all
}

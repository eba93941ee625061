package profile

import (
	"slices"

	"gopkg.in/yaml.v3"
)

// overlay patches a profile with the overlay file whose top is n.
func (d *document) overlay(n *yaml.Node, p *profileFile) {
	o := d.object(n, shape{"an overlay", false, []string{"overlay"}, []string{"system_prompt", "unmount", "bind", "mount"}})
	if version := o.text("overlay"); version.set && version.value != "1" {
		d.errorf(version.at, "overlay-invalid", "there is no overlay version %s; write  overlay: 1", quote(version.value))
	}
	if prompt := o.template("system_prompt"); prompt.given() {
		p.systemPrompt = prompt
	}
	before := scopeOf(p.mounts, mount.id)
	unmount := o.words("unmount")
	gone := scopeOf(unmount, itself)
	for _, id := range unmount.value {
		if before.lacks(id) {
			d.errorf(id.at, "overlay-invalid", "%s cannot be unmounted, since the profile does not mount it%s", quote(id.value), before.hint(id))
		}
	}
	p.mounts.value = slices.DeleteFunc(p.mounts.value, func(m mount) bool { return gone.has(m.use.value) })

	added := list(o, "mount", func(d *document, n *yaml.Node) mount {
		return d.object(n, shape{"an overlay's mount", false, []string{"use"}, []string{"bind", "entrypoint"}}).mounted()
	})
	p.mounts.bad = p.mounts.bad || added.bad
	for _, m := range added.value {
		switch id := m.use.value; {
		case gone.has(id):
			d.errorf(m.use.at, "overlay-invalid", `%s is both mounted and unmounted; to change its params, use "bind" alone`, quote(id))
			p.mounts.bad = true
		case before.add(m.use):
			d.errorf(m.use.at, "overlay-invalid", `%s is mounted already; to change its params, use "bind"`, quote(id))
		default:
			p.mounts.value = append(p.mounts.value, m)
		}
	}
	o.rebind(p.mounts)
	if len(p.mounts.value) == 0 && !p.mounts.bad {
		d.errorf(unmount.at, "overlay-invalid", "the overlay leaves no component mounted; keep or mount one")
		p.mounts.bad = true
	}
}

// rebind merges an overlay's binds into the mounts, key by key.
func (o object) rebind(mounts field[[]mount]) {
	all := table(o, "bind", func(d *document, n *yaml.Node, name string) field[[]entry[free]] {
		return entries(d, n, name, (*document).free)
	})
	mounted := scopeOf(mounts, mount.id)
	changes := map[string]field[[]entry[free]]{}
	for _, e := range all.value {
		if changes[e.key.value] = e.value; mounted.lacks(e.key) {
			o.errorf(e.key.at, "overlay-invalid", "%s cannot be bound, since it is not mounted%s", quote(e.key.value), mounted.hint(e.key))
		}
	}
	for i, m := range mounts.value {
		change := changes[m.use.value]
		replaced := scopeOf(change, keyOf)
		kept := slices.DeleteFunc(m.binds.value, func(e entry[free]) bool { return replaced.has(e.key.value) })
		mounts.value[i].binds.value = append(kept, change.value...)
		mounts.value[i].binds.bad = m.binds.bad || change.bad || all.bad
	}
}

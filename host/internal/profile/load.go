package profile

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/tenon/tenon/internal/text"
)

const componentFileName = "component.yml"

// read notes each file that the compile depends on.
func (c *compiler) read(file string, limit int64) ([]byte, error) {
	data, err := c.Files.Read(file, limit)
	if err == nil {
		c.inputs = append(c.inputs, file)
	}
	return data, err
}

// loadYAML returns the mapping in a file, or nil after a fault. from is where
// the file is named, if anywhere.
func (c *compiler) loadYAML(file string, from Position) (*document, *yaml.Node) {
	data, err := c.read(file, maxFileBytes)
	return c.parseFile(file, from, data, err)
}

func (c *compiler) parseFile(file string, from Position, data []byte, err error) (*document, *yaml.Node) {
	if err != nil {
		c.unreadable(file, from, err)
	} else if source, ok := c.decode(file, data); ok {
		return c.parse(file, source)
	}
	return nil, nil
}

func (c *compiler) decode(file string, data []byte) (string, bool) {
	source, _, err := text.Decode(data)
	if e, ok := errors.AsType[*text.NotTextError](err); ok {
		c.errorf(Position{file, e.Line, e.Column}, "file-unreadable", "%v", e)
	}
	return source, err == nil
}

func (c *compiler) unreadable(file string, from Position, err error) {
	if from.File == "" {
		from = Position{file, 1, 1}
	}
	name := text.Line(text.Clip(file, 300))
	switch {
	case c.full():
	case errors.Is(err, fs.ErrNotExist) && strings.Contains(filepath.Base(file), `\`):
		c.errorf(from, "file-missing", `%s does not exist; separate folders with "/"`, name)
	case errors.Is(err, fs.ErrNotExist):
		if h := (hint{filepath.Base(file), c.Files.List(filepath.Dir(file))}); slices.Contains(h.known, h.word) {
			c.errorf(from, "file-missing", "%s is a symlink that leads nowhere; put the file in its place", name)
		} else {
			c.errorf(from, "file-missing", "%s does not exist%s", name, h)
		}
	case errors.Is(err, text.ErrNotRegular):
		c.errorf(from, "file-missing", "%s is not a regular file; name a file, not a folder, pipe or device", name)
	case errors.Is(err, text.ErrTooLarge):
		c.errorf(from, "too-large", "%s is %v; make it smaller", name, text.Cause(err))
	default:
		c.errorf(from, "file-unreadable", "cannot read %s: %v", name, text.Cause(err))
	}
}

// readRef reads a file that must lie in dir.
func (c *compiler) readRef(dir string, ref word, limit int64) (file string, data []byte, ok bool) {
	if !ref.set || c.full() || c.spent > maxTotalText {
		return "", nil, false
	}
	// Either separator counts, so that a profile is refused on every platform or on none.
	slashed := strings.ReplaceAll(ref.value, `\`, "/")
	var cause string
	switch {
	case path.IsAbs(slashed) || strings.Index(slashed, ":/") == 1 || filepath.VolumeName(ref.value) != "":
		cause = "is absolute"
	case slices.Contains(strings.Split(slashed, "/"), ".."):
		cause = `has a ".." segment`
	case c.Files.Escapes(dir, ref.value):
		cause = "leaves its folder by a symlink"
	}
	if cause != "" {
		c.errorf(ref.at, "path-escape", "%s %s; keep the file in %s, and name it from there", quote(ref.value), cause, text.Line(dir))
		return "", nil, false
	}
	file = filepath.Join(dir, ref.value)
	data, err := c.read(file, limit)
	if err != nil {
		c.unreadable(file, ref.at, err)
	}
	return file, data, err == nil
}

// loadMounts returns the mounts whose component could be read, each once.
func (c *compiler) loadMounts(ctx context.Context) (units []*unit) {
	var seen scope
	ceiling := scopeOf(c.profile.ceiling, itself)
	for _, m := range c.profile.mounts.value {
		if seen.add(m.use) {
			c.errorf(m.use.at, "duplicate-mount", "%s is mounted already, on line %d; keep one mount", quote(m.use.value), seen.first[m.use.value].Line)
		} else if m.use.set && ctx.Err() == nil && !c.full() {
			if dir, component := c.loadComponent(m.use); component != nil {
				units = append(units, &unit{compiler: c, mount: m, component: component, dir: dir, ceiling: ceiling})
			}
		}
	}
	return units
}

// A hit is a component file that exists, readable or not.
type hit struct {
	file string
	data []byte
	err  error
}

func (c *compiler) find(id string, sources []string) (hits []hit) {
	for _, source := range sources {
		file := filepath.Join(source, id, componentFileName)
		if data, err := c.read(file, maxFileBytes); !errors.Is(err, fs.ErrNotExist) {
			hits = append(hits, hit{file, data, err})
		}
	}
	return hits
}

func (c *compiler) loadComponent(id word) (dir string, component *componentFile) {
	if !filepath.IsLocal(id.value) || id.value == "." || strings.ContainsAny(id.value, `/\`) {
		c.errorf(id.at, "component-not-found", "%s is not a component's id; name its folder alone, and add the folder above with --components", quote(id.value))
		return "", nil
	}
	hits := c.find(id.value, c.Sources)
	if len(hits) == 0 && c.Hub != "" {
		hits = c.find(id.value, []string{c.Hub})
	}
	if len(hits) == 0 {
		c.notFound(id)
		return "", nil
	} else if len(hits) > 1 {
		c.errorf(id.at, "component-ambiguous", "%s is both %s and %s; remove one, or pass the shared folder as --hub",
			quote(id.value), text.Line(hits[0].file), text.Line(hits[1].file))
		return "", nil
	}
	d, root := c.parseFile(hits[0].file, id.at, hits[0].data, hits[0].err)
	if root == nil {
		return "", nil
	}
	component = d.component(root)
	if own := component.id; own.set && own.value != id.value {
		c.errorf(own.at, "component-not-found", "the id %s differs from %s, the name of the folder and the mount; make them the same", quote(own.value), quote(id.value))
	}
	return filepath.Dir(d.file), component
}

func (c *compiler) notFound(id word) {
	sources := c.Sources
	if c.Hub != "" {
		sources = append(slices.Clip(sources), c.Hub)
	}
	var known []string
	for _, source := range sources {
		known = append(known, c.Files.List(source)...)
	}
	next := "; add its source with --components or --hub"
	if h := (hint{id.value, known}); slices.Contains(known, id.value) {
		next = "; the folder is there, so check the file's name"
	} else if h.closest() != "" {
		next = h.String()
	}
	c.errorf(id.at, "component-not-found", "there is no component %s: no %s/%s in %s%s",
		quote(id.value), text.Line(text.Clip(id.value, 80)), componentFileName, text.Line(strings.Join(sources, " or ")), next)
}

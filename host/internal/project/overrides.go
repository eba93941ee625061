package project

import (
	"path/filepath"
	"strings"
)

// overrides checks the section, and resolves its paths against dir.
func (c *checker) overrides(written map[string]string, dir string) map[string]string {
	overrides := make(map[string]string, len(written))
	for name, path := range written {
		at := keyAt(c.doc, "overrides", name)
		switch ref, err := parseName(name); {
		case err != nil:
			c.faultf(at, "%v", err)
		case strings.TrimSpace(path) == "":
			c.faultf(at, "the override of %s is empty; write the path of a binary, or remove it", ref.Name())
		case strings.HasPrefix(path, "~/"):
			c.faultf(at, "the override of %s starts with ~, which only a shell expands; write the path in full, or from this file's folder", ref.Name())
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		overrides[name] = filepath.Clean(path)
	}
	return overrides
}

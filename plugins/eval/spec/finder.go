package spec

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A target is what a link's path leads to.
type target struct {
	missing bool
	// respelled is the path as it is on disk, if that differs in letter case.
	respelled string
}

// A finder looks up paths from a skill's folder. It compares names with
// listings, because a case-insensitive disk opens any spelling.
type finder struct {
	root     string
	stat     func(path string) (fs.FileInfo, error)
	listings map[string][]fs.DirEntry // sorted; empty if unreadable
}

func newFinder(root string) *finder {
	return &finder{root: root, stat: os.Stat, listings: map[string][]fs.DirEntry{}}
}

// maxPathBytes is more than any platform opens.
const maxPathBytes = 4096

// find looks up a relative path with forward slashes.
func (f *finder) find(name string) target {
	if len(name) > maxPathBytes {
		return target{missing: true}
	}
	name = path.Clean(name)
	parts := strings.Split(name, "/")
	at := f.root
	for i, part := range parts {
		if part != "." && part != ".." {
			parts[i] = f.spelling(at, part)
		}
		at = filepath.Join(at, parts[i])
		switch _, err := f.stat(at); {
		case errors.Is(err, fs.ErrPermission):
			// A confined plugin may be kept from a file that is there.
			return target{}
		case err != nil:
			return target{missing: true}
		}
	}
	if onDisk := strings.Join(parts, "/"); onDisk != name {
		return target{respelled: onDisk}
	}
	return target{}
}

// spelling returns the entry of dir that name means, or else name itself.
func (f *finder) spelling(dir, name string) string {
	entries, ok := f.listings[dir]
	if !ok {
		entries, _ = os.ReadDir(dir) // without a listing, the caller's Stat decides
		f.listings[dir] = entries
	}
	if _, exact := slices.BinarySearchFunc(entries, name, func(e fs.DirEntry, name string) int {
		return strings.Compare(e.Name(), name)
	}); exact {
		return name
	}
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), name) {
			return entry.Name()
		}
	}
	return name
}

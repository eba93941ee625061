// Package workspace knows where a project's documents and their state are, and
// which files a document may read and write.
package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/paths"
)

const (
	folder     = ".vespe"
	marker     = ".vespe_root"
	configName = "project_config.json"
	maxConfig  = 1 << 20
)

// A Workspace is a project in vespe's layout, or the folder of a lone document.
// Its paths are absolute.
type Workspace struct {
	Root string
	// Lone is set if Root is no project, but only where a document lies.
	Lone bool
	// Search is where a name is looked for, in order. The first is the contexts.
	Search []string
	// Output is where an output's path starts.
	Output string
	// AuxPaths is the folders that the project declares, as it writes them.
	AuxPaths []string
}

// ErrNoProject is wrapped by the error of Find where there is none.
var ErrNoProject = errors.New(`no project of documents is here or above; run "tenon doc init", or name a Markdown file`)

// Find opens the project that holds a folder.
func Find(dir string) (*Workspace, error) {
	dir, err := filepath.Abs(dir)
	for ; err == nil; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, folder, marker)); err == nil {
			return open(dir)
		}
		if filepath.Dir(dir) == dir {
			return nil, ErrNoProject
		}
	}
	return nil, err
}

func open(root string) (*Workspace, error) {
	contexts := filepath.Join(root, folder, "contexts")
	w := &Workspace{Root: root, Search: []string{contexts}, Output: contexts}
	var config struct {
		AuxPaths []string `json:"aux_paths"`
	}
	err := w.readConfig(&config)
	w.AuxPaths = config.AuxPaths
	for _, entry := range w.AuxPaths {
		w.Search = append(w.Search, w.AuxFolder(entry))
	}
	return w, err
}

func portable(name string) string { return filepath.FromSlash(strings.ReplaceAll(name, `\`, "/")) }

// from returns the clean path of a name, which starts at dir unless it is absolute.
func from(dir, name string) string {
	if name = portable(name); filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// Around opens the project that holds a document, or else the document's own folder.
func Around(document string) (*Workspace, error) {
	dir, err := filepath.Abs(filepath.Dir(document))
	if err != nil {
		return nil, err
	}
	w, err := Find(dir)
	if errors.Is(err, ErrNoProject) {
		return &Workspace{Root: dir, Lone: true, Search: []string{dir}, Output: dir}, nil
	}
	if err == nil {
		w.reach(dir)
	}
	return w, err
}

// reach lets a document outside the contexts name the files beside it.
func (w *Workspace) reach(dir string) {
	if !paths.Within(paths.Real(dir), paths.Real(w.Contexts())) {
		w.Search = append(w.Search, dir)
	}
}

// Contexts returns the folder of the documents.
func (w *Workspace) Contexts() string { return w.Search[0] }

// Meta returns the folder of the state.
func (w *Workspace) Meta() string { return filepath.Join(w.Root, folder, ".meta") }

func (w *Workspace) holds(path string) bool {
	path = paths.Real(path)
	return slices.ContainsFunc(append([]string{w.Root, w.Output}, w.Search...), func(dir string) bool { return paths.Within(path, paths.Real(dir)) })
}

// Locate returns the file that a name in a document stands for. A name written
// on Windows may have backslashes, or another letter case.
func (w *Workspace) Locate(name string) (string, error) {
	for _, exact := range []bool{true, false} {
		for _, dir := range w.Search {
			path := from(dir, name)
			if !exact {
				path = anyCase(path)
			}
			if _, err := os.Stat(path); err != nil {
				continue
			}
			if !w.holds(path) {
				return "", fmt.Errorf("%s is outside the project; to allow it, pass -I with its folder", name)
			}
			return path, nil
		}
	}
	return "", fmt.Errorf("there is no file %q in %s", name, strings.Join(w.Search, " or "))
}

func anyCase(path string) string {
	if _, err := os.Lstat(path); err == nil || filepath.Dir(path) == path {
		return path
	}
	dir := anyCase(filepath.Dir(path))
	entries, _ := os.ReadDir(dir) // then nothing matches
	for _, entry := range entries {
		if strings.EqualFold(entry.Name(), filepath.Base(path)) {
			return filepath.Join(dir, entry.Name())
		}
	}
	return path
}

// OutputPath returns the file that an output's name stands for. A document is
// not trusted, so it cannot write to what configures tenon, git or CI.
func (w *Workspace) OutputPath(name string) (string, error) {
	path := from(w.Output, name)
	if !w.holds(path) {
		return "", fmt.Errorf("output %s is outside the project; to write there, pass -O with its folder", name)
	}
	target := paths.Real(path)
	if _, err := os.Readlink(target); err == nil { // a write would follow it, to who knows where
		return "", fmt.Errorf("output %s is a link to a file that does not exist; remove it", name)
	}
	for _, dir := range append([]string{w.Output, w.Root}, w.Search...) {
		if relative, err := filepath.Rel(paths.Real(dir), target); err == nil && filepath.IsLocal(relative) {
			hidden := strings.Contains("/"+filepath.ToSlash(relative), "/.")
			if !hidden && !slices.Contains([]string{"tenon.yaml", "tenon.yml", "tenon.lock"}, strings.ToLower(filepath.Base(target))) {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("output cannot be %s: hidden files, tenon.yaml and tenon.lock are never written", name)
}

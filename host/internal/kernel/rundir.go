package kernel

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	runDirPrefix = "tenon-run"
	// A socket's path may have 103 bytes on macOS, and ours adds up to 58 to
	// the temporary folder.
	maxTempDirLength = 45
)

// A runDir holds the private folders of one kernel's processes. It is locked
// while its kernel lives, which tells it from one that a killed host left.
type runDir struct {
	path string
	lock *os.File
}

func newRunDir() (*runDir, error) {
	bases := []string{os.TempDir()}
	if runtime.GOOS != "windows" {
		if len(bases[0]) > maxTempDirLength || !filepath.IsAbs(bases[0]) {
			bases = nil
		}
		bases = append(bases, "/tmp", "/var/tmp")
	}
	var first error
	for _, base := range bases {
		dir, err := newRunDirIn(base)
		if err == nil {
			return dir, nil
		}
		if first == nil {
			first = err
		}
	}
	return nil, fmt.Errorf("no place for plugins' sockets: %w; set TMPDIR to a writable folder whose path has at most %d bytes",
		first, maxTempDirLength)
}

func newRunDirIn(base string) (*runDir, error) {
	for {
		path, err := os.MkdirTemp(base, runDirPrefix)
		if err != nil {
			return nil, err
		}
		lock, err := lockDir(path)
		if errors.Is(err, errLocked) || errors.Is(err, fs.ErrNotExist) {
			continue // another host's sweep came between the two steps
		}
		// Where locks do not work, no sweep can take one either.
		return &runDir{path: path, lock: lock}, nil
	}
}

// sweepSiblings removes the folders of hosts that were killed.
func (d *runDir) sweepSiblings() {
	base, err := os.Open(filepath.Dir(d.path))
	if err != nil {
		return
	}
	defer base.Close()
	entries, _ := base.Readdirnames(0)
	for _, name := range entries {
		digits, ok := strings.CutPrefix(name, runDirPrefix)
		if !ok || digits == "" || strings.Trim(digits, "0123456789") != "" {
			continue
		}
		stale := &runDir{path: filepath.Join(base.Name(), name)}
		if stale.lock, err = lockDir(stale.path); err == nil {
			_ = stale.remove()
		}
	}
}

func (d *runDir) remove() error {
	if d.lock != nil {
		defer d.lock.Close()
	}
	return RemoveTree(d.path)
}

// RemoveTree is os.RemoveAll for a tree in which a plugin may have made
// read-only folders.
func RemoveTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}

var errLocked = errors.New("the folder is in use")

// Package atomicfile replaces files so that readers, and a crash at any point,
// see either the old contents or the new.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tenon/tenon/internal/text"
)

// Write replaces the file at path with data. An existing file keeps its
// permissions and a symlink stays one; perm applies to a new file.
func Write(path string, data []byte, perm fs.FileMode) error {
	return WriteFunc(path, perm, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteFunc is like Write with the contents that fill produces.
// If fill fails, the file is left as it was.
func WriteFunc(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	if err := replace(target, perm, fill); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, text.Cause(err))
	}
	return nil
}

func replace(path string, perm fs.FileMode, fill func(io.Writer) error) (err error) {
	old, statErr := os.Stat(path)
	if statErr == nil && !old.Mode().IsRegular() {
		return text.ErrNotRegular
	}
	// os.CreateTemp would ignore perm, and a later chmod the umask.
	temp := filepath.Join(filepath.Dir(path), ".tenon-"+rand.Text()[:10]+".tmp")
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(temp)
		}
	}()
	if statErr == nil {
		err = f.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = fill(f)
	}
	if err == nil {
		err = f.Sync()
	}
	if err = cmp.Or(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(temp, path)
}

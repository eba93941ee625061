// Package atomicfile replaces files so that readers, and a crash at any point,
// see either the old contents or the new.
package atomicfile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/text"
)

// Write replaces the file at path with data. An existing file keeps its
// permissions and a symlink stays one; perm applies to a new file.
func Write(path string, data []byte, perm fs.FileMode) error {
	return write(path, perm, with(data), nil)
}

// WriteFunc is like Write with the contents that fill produces.
// If fill fails, the file is left as it was.
func WriteFunc(path string, perm fs.FileMode, fill func(io.Writer) error) error {
	return write(path, perm, fill, nil)
}

// WriteIf is like Write for a file that exists. It calls check at the last
// moment, and leaves the file as it is if that fails.
func WriteIf(path string, data []byte, check func() error) error {
	return write(path, 0o666, with(data), check)
}

func with(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func write(path string, perm fs.FileMode, fill func(io.Writer) error, check func() error) error {
	target, err := followLinks(path)
	if err == nil {
		err = replace(target, perm, fill, check)
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, text.Cause(err))
	}
	return nil
}

// Sweep removes what killed writers of a file have left beside it. The caller
// must know that none is still at work.
func Sweep(path string) {
	if target, err := followLinks(path); err == nil {
		entries, _ := os.ReadDir(filepath.Dir(target))
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), tempPrefix(target)) {
				_ = os.Remove(filepath.Join(filepath.Dir(target), entry.Name())) // it is only clutter
			}
		}
	}
}

func tempPrefix(path string) string {
	return fmt.Sprintf(".tenon-%08x-", crc32.ChecksumIEEE([]byte(filepath.Base(path))))
}

// followLinks returns the file that path stands for, which need not exist yet.
func followLinks(path string) (string, error) {
	const maxLinks = 40
	for range maxLinks {
		// Split, unlike Dir and Join, leaves ".." after a symlink as it is.
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		if info, _ := os.Lstat(path); info == nil || info.Mode()&fs.ModeSymlink == 0 {
			return path, nil
		}
		if path, err = os.Readlink(path); err != nil {
			return "", err
		}
		if !filepath.IsAbs(path) {
			path = dir + string(filepath.Separator) + path
		}
	}
	return "", errors.New("too many levels of symbolic links")
}

func replace(path string, perm fs.FileMode, fill func(io.Writer) error, check func() error) (err error) {
	old, statErr := os.Stat(path)
	if statErr == nil && !old.Mode().IsRegular() {
		return text.ErrNotRegular
	}
	// os.CreateTemp would ignore perm, and a later chmod the umask.
	temp := filepath.Join(filepath.Dir(path), tempPrefix(path)+rand.Text()[:10]+".tmp")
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
	if check != nil {
		if err := check(); err != nil {
			return err
		}
	}
	return os.Rename(temp, path)
}

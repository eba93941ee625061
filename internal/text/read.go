package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
)

// Errors that ReadFile wraps.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("too large")
)

// ReadFile returns the bytes of a regular file of at most limit bytes.
// It never blocks on a FIFO or a device. Errors are *fs.PathError.
func ReadFile(path string, limit int64) ([]byte, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	refuse := func(err error) error { return &fs.PathError{Op: "read", Path: path, Err: err} }
	if !info.Mode().IsRegular() {
		return nil, refuse(fmt.Errorf("%w but %s", ErrNotRegular, describeMode(info.Mode())))
	}
	if info.Size() > limit {
		return nil, refuse(fmt.Errorf("%w: %s, and the limit is %s", ErrTooLarge, Size(info.Size()), Size(limit)))
	}
	data := make([]byte, info.Size())
	n, err := io.ReadFull(f, data)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // the file shrank meanwhile
	}
	return data[:n], err
}

func describeMode(mode fs.FileMode) string {
	switch {
	case mode.IsDir():
		return "a folder"
	case mode&fs.ModeNamedPipe != 0:
		return "a named pipe (FIFO)"
	case mode&fs.ModeSocket != 0:
		return "a socket"
	}
	return "a device"
}

// Cause returns err without the operation and path that package os adds, for
// messages that already name the file.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// ReadHead returns the whole lines of text at the start of a file that fit in
// buffer, or "" if there are none.
func ReadHead(path string, buffer []byte) string {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	n, _ := f.ReadAt(buffer, 0) // fails on a pipe, where Read would wait
	end := bytes.LastIndexByte(buffer[:n], '\n') + 1
	if order, _ := sniffUTF16(buffer[:n]); order != nil {
		end += end % 2
	}
	s, _, _ := Decode(buffer[:min(end, n)])
	return s
}

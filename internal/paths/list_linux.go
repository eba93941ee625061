package paths

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"syscall"
)

// The layout of Linux's struct dirent64.
const (
	lengthOffset = 16
	typeOffset   = 18
	nameOffset   = 19
)

// listDirectly does without an os.File, which is a third of the cost for a
// small folder. It leaves errors and anything unusual to package os.
func listDirectly(dir string) (entries []Entry, ok bool) {
	fd, err := syscall.Open(dir, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	defer syscall.Close(fd)
	var buffer [2048]byte
	for {
		n, err := syscall.Getdents(fd, buffer[:])
		if n <= 0 {
			return entries, err == nil
		}
		for rest := buffer[:n]; len(rest) > 0; {
			record := rest[:binary.NativeEndian.Uint16(rest[lengthOffset:])]
			rest = rest[len(record):]
			name, _, _ := bytes.Cut(record[nameOffset:], []byte{0})
			if string(name) == "." || string(name) == ".." {
				continue
			}
			entry := Entry{Name: string(name)}
			switch record[typeOffset] {
			case syscall.DT_REG:
			case syscall.DT_DIR:
				entry.Type = fs.ModeDir
			case syscall.DT_LNK:
				entry.Type = fs.ModeSymlink
			default:
				return nil, false
			}
			entries = append(entries, entry)
		}
	}
}

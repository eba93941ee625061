package paths

import (
	"io/fs"
	"os"
)

// An Entry is a name in a folder.
type Entry struct {
	Name string
	// Type is 0 for a regular file.
	Type fs.FileMode
}

// List returns a folder's entries, in no particular order. With an error, it
// returns those that it could read.
func List(dir string) ([]Entry, error) {
	if entries, ok := listDirectly(dir); ok {
		return entries, nil
	}
	read, err := os.ReadDir(dir)
	entries := make([]Entry, len(read))
	for i, entry := range read {
		entries[i] = Entry{entry.Name(), entry.Type()}
	}
	return entries, err
}

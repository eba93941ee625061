// Package state keeps what is known of a document's anchors, in vespe's files.
package state

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/atomicfile"
	"github.com/tenon/tenon/internal/paths"
	"github.com/tenon/tenon/internal/text"
)

// version is that of the fields that tenon adds.
const version = 1

const maxState = 1 << 30

// The statuses that the engine tells apart. Any other is work not yet done.
const (
	Processing    = "Processing"
	NeedInjection = "NeedInjection"
	Completed     = "Completed"
	Edited        = "Edited"
	Interrupted   = "Interrupted"
	Waiting       = "Waiting"
	Eating        = "Eating"
)

// An Answer is the state of an answer. The long fields come last, so that the
// rest can be read without them.
type Answer struct {
	// Version is 0 in a file that vespe wrote.
	Version     int    `json:"tenon_version"`
	Status      string `json:"status"`
	ContextHash string `json:"context_hash"`
	ReplyHash   string `json:"reply_hash"`
	// Fingerprint covers all that was asked, and Model what the provider stood for.
	Fingerprint string `json:"fingerprint,omitempty"`
	Model       string `json:"model,omitempty"`
	// Replaces is the hash of what the reply is to replace; anything else found
	// there is the user's. Earlier holds those of replies that came before.
	Replaces string   `json:"replaces,omitempty"`
	Earlier  []string `json:"earlier_reply_hashes,omitempty"`
	// Authored marks a reply that the document itself supplied, as a choice.
	Authored bool `json:"authored,omitempty"`

	Reply    string `json:"reply"`
	RawReply string `json:"raw_reply"`
	// Sources is what goes in the body when the reply goes to a file.
	Sources string `json:"sources,omitempty"`
	Query   string `json:"query"`
}

// A Mark is the state of an inline or a task.
type Mark struct {
	Status    string    `json:"status"`
	EatingEnd *Position `json:"eating_end,omitempty"`
}

// A Position counts characters.
type Position struct {
	Offset int `json:"offset"`
	Line   int `json:"line"`
	Column int `json:"column"`
}

// ErrDamaged is wrapped by the error of a file that is not JSON of the right shape.
var ErrDamaged = errors.New("the state is damaged")

// A Store is a project's .meta folder.
type Store struct{ Dir string }

// Path returns the file of an anchor's state.
func (s Store) Path(kind, uuid string) string {
	return filepath.Join(s.Dir, kind+"-"+uuid, "state.json")
}

// Answer reads an answer's whole state, or returns nil if it has none.
func (s Store) Answer(uuid string) (*Answer, error) {
	a, err := read[Answer](s.Path("answer", uuid))
	if a != nil && a.Version > version {
		return nil, fmt.Errorf("%s has version %d, and this tenon reads %d; upgrade tenon", s.Path("answer", uuid), a.Version, version)
	}
	return a, err
}

// Brief is Answer, perhaps without the long fields. Each query repeats all the
// text before it, so reading them all would take quadratic time.
func (s Store) Brief(uuid string) (*Answer, error) {
	head, _, found := strings.Cut(text.ReadHead(s.Path("answer", uuid), make([]byte, 2048)), "\n  \"reply\":")
	var a Answer
	if found && json.Unmarshal([]byte(strings.TrimRight(head, ",\r")+"}"), &a) == nil && a.Version == version {
		return &a, nil
	}
	return s.Answer(uuid)
}

// Mark reads the state of an inline or a task, or returns nil if it has none.
func (s Store) Mark(kind, uuid string) (*Mark, error) { return read[Mark](s.Path(kind, uuid)) }

func read[T any](path string) (*T, error) {
	source, _, err := text.ReadText(path, maxState)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if _, garbled := errors.AsType[*text.NotTextError](err); err != nil && !garbled {
		return nil, fmt.Errorf("%s: %w", path, text.Cause(err))
	}
	value := new(T)
	if json.Unmarshal([]byte(source), value) != nil {
		return nil, fmt.Errorf("%s: %w", path, ErrDamaged)
	}
	return value, nil
}

// Save writes an *Answer or a *Mark, atomically and durably.
func (s Store) Save(kind, uuid string, value any) error {
	if a, ok := value.(*Answer); ok {
		a.Version = version
	}
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return s.write(s.Path(kind, uuid), b.Bytes())
}

// write follows no link out of the folder: a project may be a stranger's.
func (s Store) write(path string, data []byte) error {
	if !paths.Within(paths.Real(path), paths.Real(s.Dir)) || isLink(path) {
		return fmt.Errorf("%s is a link to somewhere else; remove it", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, data, 0o666)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// Keep saves a file's contents before an answer's output replaces them, and says where.
func (s Store) Keep(uuid string, contents []byte) (string, error) {
	path := filepath.Join(s.Dir, "answer-"+uuid, "replaced-"+Hash(string(contents))[:12])
	return path, s.write(path, contents)
}

// named returns the file in a folder of the store that stands for another file.
func (s Store) named(folder, path string) string {
	path = paths.Real(path)
	if relative, err := filepath.Rel(paths.Real(s.Dir), path); err == nil {
		path = filepath.ToSlash(relative) // so that the project can move
	}
	return filepath.Join(s.Dir, folder, fmt.Sprintf("%x", sha256.Sum256([]byte(path)))[:32])
}

// NoteOutput records that a model wrote a file.
func (s Store) NoteOutput(path string) error { return s.write(s.named("outputs", path), nil) }

// IsOutput reports whether a model wrote a file.
func (s Store) IsOutput(path string) bool {
	_, err := os.Stat(s.named("outputs", path))
	return err == nil
}

// Lock waits for the right to change a document. It calls waiting if another run has it.
func (s Store) Lock(ctx context.Context, document string, waiting func()) (unlock func() error, err error) {
	lock := flock.New(s.named("locks", document))
	// Git must not track a lock, nor replace one that is held.
	if ignore := filepath.Join(s.Dir, "locks", ".gitignore"); !exists(ignore) {
		if err := s.write(ignore, []byte("*\n")); err != nil {
			return nil, err
		}
	}
	locked, err := lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	return lock.Close, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

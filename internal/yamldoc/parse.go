// Package yamldoc loads YAML within bounds and reports faults by position.
package yamldoc

import (
	"errors"
	"fmt"
	"io"
	"sort"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/tenon/tenon/internal/text"
)

// Limits on one document.
const (
	MaxBytes = 16 << 20
	MaxDepth = 100
	// MaxAliasNodes bounds the nodes that aliases add, since a few lines of
	// nested aliases can stand for billions.
	MaxAliasNodes = 100_000
)

// An Error is a fault at a position. Line and Column count from 1 and are 0
// when unknown.
type Error struct {
	File         string
	Line, Column int
	Message      string
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		place += ":" + strconv.Itoa(e.Line)
		if e.Column > 0 {
			place += ":" + strconv.Itoa(e.Column)
		}
	}
	return place + ": " + e.Message
}

// A Document is one parsed YAML document.
type Document struct {
	File string     // the name used in errors
	Root *yaml.Node // nil if the document is empty
}

// Read parses the file at path. A file that cannot be read gives an
// *fs.PathError.
func Read(path string) (*Document, error) {
	data, err := text.ReadFile(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	return ParseBytes(path, data)
}

// ParseBytes is Parse for bytes as they were saved.
func ParseBytes(file string, data []byte) (*Document, error) {
	source, _, err := text.Decode(data)
	if err != nil {
		return nil, &Error{File: file, Message: err.Error()}
	}
	return Parse(file, source)
}

// Parse parses source, which must hold at most one document, without repeated
// keys and within the limits. The error is an *Error.
func Parse(file, source string) (*Document, error) {
	source, masked := maskQuestionMarks(acceptDirective(source))
	d, err := parseMasked(file, source)
	if e, ok := errors.AsType[*Error](err); ok && masked {
		e.Message = unmask(e.Message)
	} else if masked && d.Root != nil {
		unmaskTree(d.Root)
	}
	return d, err
}

func parseMasked(file, source string) (*Document, error) {
	d := &Document{File: file}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	for {
		var node yaml.Node
		switch err := decoder.Decode(&node); {
		case errors.Is(err, io.EOF):
			return d, nil
		case err != nil:
			fault := syntaxError(file, err)
			if len(source) <= maxSearchBytes {
				fault.Line = failingLine(source, err)
			}
			return nil, fault
		}
		root := node.Content[0]
		if IsNull(root) && root.Value == "" {
			continue
		}
		if d.Root != nil {
			return nil, d.Errorf(root, "a second YAML document starts here; keep one")
		}
		d.Root = root
		if err := (&checker{doc: d}).check(root, 1, nil); err != nil {
			return nil, err
		}
	}
}

// syntaxError recovers the line, which yaml.v3 offers only inside its message.
func syntaxError(file string, err error) *Error {
	e := &Error{File: file, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if rest, ok := strings.CutPrefix(e.Message, "line "); ok {
		number, message, _ := strings.Cut(rest, ": ")
		if line, err := strconv.Atoi(number); err == nil {
			e.Line, e.Message = line, message
		}
	}
	return e
}

// maxSearchBytes is the largest source that is worth parsing again and again
// for a better line number.
const maxSearchBytes = 256 << 10

// failingLine returns the first line with which source fails as the whole did.
// The line that yaml.v3 names is often where the enclosing mapping began, one
// too low, or missing.
func failingLine(source string, whole error) int {
	var ends []int
	end := 0
	for line := range strings.Lines(source) {
		end += len(line)
		ends = append(ends, end)
	}
	return 1 + sort.Search(len(ends)-1, func(i int) bool {
		decoder := yaml.NewDecoder(strings.NewReader(source[:ends[i]]))
		for {
			if err := decoder.Decode(new(yaml.Node)); err != nil {
				return err.Error() == whole.Error()
			}
		}
	})
}

type checker struct {
	doc        *Document
	aliasNodes int
}

// check walks n with aliases expanded; via is the outermost alias followed.
func (c *checker) check(n *yaml.Node, depth int, via *yaml.Node) error {
	if via != nil {
		if c.aliasNodes++; c.aliasNodes > MaxAliasNodes {
			return c.doc.Errorf(via, "aliases expand to more than %d values; write out the ones you need", MaxAliasNodes)
		}
	}
	if depth > MaxDepth {
		return c.doc.Errorf(n, "values are nested more than %d deep", MaxDepth)
	}
	if n.Kind == yaml.AliasNode {
		if via == nil {
			via = n
		}
		return c.check(n.Alias, depth+1, via)
	}
	if n.Kind == yaml.MappingNode && via == nil {
		if err := c.checkKeys(n); err != nil {
			return err
		}
	}
	for _, child := range n.Content {
		if err := c.check(child, depth+1, via); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkKeys(mapping *yaml.Node) error {
	lines := make(map[string]int, len(mapping.Content)/2)
	for i := 0; i < len(mapping.Content); i += 2 {
		written := mapping.Content[i] // an alias has a position of its own
		key := Resolve(written)
		if key.Kind != yaml.ScalarNode {
			continue
		}
		if line, ok := lines[key.Value]; ok {
			where := ""
			if line < written.Line {
				where = ", " + text.Count(written.Line-line, "line") + " above"
			}
			return c.doc.Errorf(written, "key %q is repeated%s; keep one", text.Clip(key.Value, 60), where)
		}
		lines[key.Value] = written.Line
	}
	return nil
}

// Errorf returns an *Error at n, or at the document as a whole if n is nil.
func (d *Document) Errorf(n *yaml.Node, format string, args ...any) error {
	e := &Error{File: d.File, Message: fmt.Sprintf(format, args...)}
	if n != nil {
		e.Line, e.Column = n.Line, n.Column
	}
	return e
}

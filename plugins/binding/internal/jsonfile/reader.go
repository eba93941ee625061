package jsonfile

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
)

// A Reader stands before a value. Each of its reading methods consumes that
// value, and takes null for an empty one.
type Reader struct {
	name, key string
	file      *os.File
	size      int64
	input     *meter
	decoder   *json.Decoder
	// member is the latest key, which starts at keyOffset.
	member    string
	keyOffset int64
}

// Value decodes the value into v, as encoding/json does. That refuses nesting
// beyond 10,000 levels.
func (r *Reader) Value(v any) error {
	start, value := r.next()
	if err := r.decoder.Decode(v); err != nil {
		return r.explain(err, start)
	}
	// The meter cannot stop a value that ends within its last read.
	if r.decoder.InputOffset()-value > maxValue {
		return r.explain(errValueTooLarge, start)
	}
	return nil
}

// Object calls member for each key, to consume that key's value.
func (r *Reader) Object(member func(key string) error) error {
	return r.container('{', "an object", func() error {
		_, r.keyOffset = r.next()
		token, err := r.token()
		if err != nil {
			return err
		}
		r.member, _ = token.(string)
		return member(r.member)
	})
}

// List calls item to consume each item.
func (r *Reader) List(item func() error) error { return r.container('[', "a list", item) }

// SkipObject passes over an object without holding more than one member of it.
func (r *Reader) SkipObject() error {
	return r.Object(func(string) error { return r.Skip() })
}

// Skip passes over any value.
func (r *Reader) Skip() error { return r.Value(new(ignored)) }

type ignored struct{}

func (*ignored) UnmarshalJSON([]byte) error { return nil }

func (r *Reader) container(open json.Delim, noun string, each func() error) error {
	_, start := r.next()
	switch token, err := r.token(); {
	case err != nil || token == nil:
		return err
	case token != open:
		return r.errorAt(start, "expected %s here", noun)
	}
	for r.decoder.More() {
		if err := each(); err != nil {
			return err
		}
	}
	_, err := r.token()
	return err
}

func (r *Reader) token() (json.Token, error) {
	start, _ := r.next()
	token, err := r.decoder.Token()
	if err != nil {
		return nil, r.explain(err, start)
	}
	return token, nil
}

func (r *Reader) end() error {
	_, start := r.next()
	if _, err := r.decoder.Token(); !errors.Is(err, io.EOF) {
		return r.notJSON(start, "not JSON: more follows the first value; remove it")
	}
	return nil
}

// next returns the offset after the comma or colon before the next value, and
// the offset of the value itself.
func (r *Reader) next() (afterSeparator, value int64) {
	r.decoder.More() // moves past white space
	offset := r.decoder.InputOffset()
	r.input.valueStart = offset
	if b := r.byteAt(offset); b == ',' || b == ':' {
		offset++
	}
	for value = offset; strings.IndexByte(" \t\r\n", r.byteAt(value)) >= 0; {
		value++
	}
	return offset, value
}

// AtNull reports whether the value is null, without consuming it.
func (r *Reader) AtNull() bool {
	_, value := r.next()
	return r.byteAt(value) == 'n'
}

// byteAt looks ahead of the decoder. It returns 0 beyond what can be seen.
func (r *Reader) byteAt(offset int64) byte {
	if ahead := offset - r.input.read; ahead >= 0 {
		return r.input.peek(int(ahead))
	}
	var b [1]byte
	if buffered, ok := r.decoder.Buffered().(io.ReaderAt); ok {
		_, _ = buffered.ReadAt(b[:], offset-r.decoder.InputOffset())
	}
	return b[0]
}

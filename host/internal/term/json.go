package term

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// A JSONWriter writes JSON values that are safe to show on a terminal.
type JSONWriter struct {
	w       io.Writer
	buffer  bytes.Buffer
	encoder *json.Encoder
}

// NewJSONWriter returns a writer of compact JSON.
func NewJSONWriter(w io.Writer) *JSONWriter {
	j := &JSONWriter{w: w}
	j.encoder = json.NewEncoder(&j.buffer)
	j.encoder.SetEscapeHTML(false)
	return j
}

// Write writes v between two pieces of literal text.
func (j *JSONWriter) Write(before string, v any, after string) error {
	j.buffer.Reset()
	j.buffer.WriteString(before)
	if err := j.encoder.Encode(v); err != nil {
		return err
	}
	j.buffer.Truncate(j.buffer.Len() - len("\n"))
	j.buffer.WriteString(after)
	return j.WriteEncoded(j.buffer.Bytes())
}

// WriteEncoded writes text that is JSON already.
func (j *JSONWriter) WriteEncoded(encoded []byte) error {
	_, err := j.w.Write(escapeControls(encoded))
	return err
}

// WriteJSON writes v indented, as a command's whole result.
func WriteJSON(w io.Writer, v any) error {
	j := NewJSONWriter(w)
	j.encoder.SetIndent("", "  ")
	return j.Write("", v, "\n")
}

// escapeControls escapes what encoding/json lets through: DEL, the C1 controls
// and the marks that reorder text. They can only be inside strings.
func escapeControls(encoded []byte) []byte {
	suspect := false
	for _, lead := range []byte{0x7F, 0xC2, 0xD8, 0xE2} {
		suspect = suspect || bytes.IndexByte(encoded, lead) >= 0
	}
	if !suspect {
		return encoded
	}
	var out []byte
	copied := 0
	for i := 0; i < len(encoded); {
		if encoded[i] < 0x7F {
			i++
			continue
		}
		r, size := utf8.DecodeRune(encoded[i:])
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out = fmt.Appendf(append(out, encoded[copied:i]...), `\u%04x`, r)
			copied = i + size
		}
		i += size
	}
	if out == nil {
		return encoded
	}
	return append(out, encoded[copied:]...)
}

package table

import (
	"encoding/binary"
	"math"
)

// A Writer builds the bytes of a model.
type Writer struct{ Data []byte }

// Uint writes a number that is not negative.
func (w *Writer) Uint(n int) { w.Data = binary.AppendUvarint(w.Data, uint64(n)) }

// Int writes a number of either sign.
func (w *Writer) Int(n int) { w.Data = binary.AppendVarint(w.Data, int64(n)) }

// Float writes x exactly.
func (w *Writer) Float(x float64) {
	w.Data = binary.LittleEndian.AppendUint64(w.Data, math.Float64bits(x))
}

// Bool writes a flag.
func (w *Writer) Bool(b bool) {
	if b {
		w.Uint(1)
	} else {
		w.Uint(0)
	}
}

// Text writes a string.
func (w *Writer) Text(s string) {
	w.Uint(len(s))
	w.Data = append(w.Data, s...)
}

// A Reader reads what a Writer wrote. After the first fault every read gives
// zero, so callers check once, with Done.
type Reader struct {
	data   []byte
	failed bool
}

// NewReader reads data, which may be damaged.
func NewReader(data []byte) *Reader { return &Reader{data: data} }

// Require marks the data as damaged unless ok, and reports whether it is sound so far.
func (r *Reader) Require(ok bool) bool {
	if !ok {
		r.data, r.failed = nil, true
	}
	return !r.failed
}

// Done reports whether all of the data was read without a fault.
func (r *Reader) Done() bool { return !r.failed && len(r.data) == 0 }

// Uint reads a number from 0 to limit.
func (r *Reader) Uint(limit int) int {
	n, size := binary.Uvarint(r.data)
	if !r.Require(size > 0 && limit >= 0 && n <= uint64(limit)) {
		return 0
	}
	r.data = r.data[size:]
	return int(n)
}

// Int reads a number from -limit to limit.
func (r *Reader) Int(limit int) int {
	n := r.Uint(2 * limit)
	return n>>1 ^ -(n & 1)
}

// Count reads the length of a list whose items take at least size bytes each,
// which keeps allocations in proportion to the data.
func (r *Reader) Count(size int) int { return r.Uint((len(r.data) - 1) / size) }

// Float reads a number from -limit to limit.
func (r *Reader) Float(limit float64) float64 {
	if !r.Require(len(r.data) >= 8) {
		return 0
	}
	x := math.Float64frombits(binary.LittleEndian.Uint64(r.data))
	r.data = r.data[8:]
	if !r.Require(math.Abs(x) <= limit) {
		return 0
	}
	return x
}

// Bool reads a flag.
func (r *Reader) Bool() bool { return r.Uint(1) == 1 }

// Text reads a string.
func (r *Reader) Text() string {
	n := r.Count(1)
	if !r.Require(n <= len(r.data)) {
		return ""
	}
	s := string(r.data[:n])
	r.data = r.data[n:]
	return s
}

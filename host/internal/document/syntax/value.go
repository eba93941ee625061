package syntax

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Type is the shape of a value.
type Type int

// The types. The zero Value is Absent.
const (
	Absent Type = iota
	// A Flag is a key without a value.
	Flag
	Scalar
	List
	Map
)

// A Value is a parameter or an argument.
type Value struct {
	Type Type
	// Text is what a scalar means, and Source what is written for it. They
	// differ once its placeholders are filled.
	Text, Source string
	// Quote is 0 for a bare word, a number or a boolean.
	Quote  byte
	List   []Value
	Object Object
}

// An Object is a set of parameters.
type Object map[string]Value

// bareWord returns a bare scalar.
func bareWord(s string) Value { return Value{Type: Scalar, Text: s, Source: s} }

// Over returns the parameters laid over others.
func (o Object) Over(others Object) Object {
	merged := make(Object, len(o)+len(others))
	maps.Copy(merged, others)
	maps.Copy(merged, o)
	return merged
}

// Keys lists the keys in order.
func (o Object) Keys() []string { return slices.Sorted(maps.Keys(o)) }

// Number returns the value of a bare number.
func (v Value) Number() (float64, bool) {
	digits := strings.Replace(strings.TrimPrefix(v.Text, "-"), ".", "", 1)
	if v.Type != Scalar || v.Quote != 0 || digits == "" || strings.Trim(digits, "0123456789") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(v.Text, 64)
	return n, err == nil
}

// On reports whether a value is a flag, true, or a number other than 0.
func (v Value) On() bool {
	n, _ := v.Number()
	return v.Type == Flag || v.Quote == 0 && v.Text == "true" || n != 0
}

// Items returns a list's entries, or else the value alone if it is there.
func (v Value) Items() []Value {
	if v.Type == List || v.Type == Absent {
		return v.List
	}
	return []Value{v}
}

// Map returns a copy in which each scalar is replaced, in the order of the keys.
func (v Value) Map(f func(Value) Value) Value {
	switch v.Type {
	case Scalar:
		return f(v)
	case List:
		v.List = slices.Clone(v.List)
		for i, item := range v.List {
			v.List[i] = item.Map(f)
		}
	case Map:
		v.Object = maps.Clone(v.Object)
		for _, key := range v.Object.Keys() {
			v.Object[key] = v.Object[key].Map(f)
		}
	}
	return v
}

// Map is Value.Map for the parameters and then the arguments.
func (d Directive) Map(f func(Value) Value) Directive {
	d.Params, d.Args = Value{Type: Map, Object: d.Params}.Map(f).Object, Value{Type: List, List: d.Args}.Map(f).List
	return d
}

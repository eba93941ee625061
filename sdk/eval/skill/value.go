package skill

// A Kind is the type that YAML gives a value.
type Kind int

// The kinds of value. Dates and values with a tag of their own are strings.
const (
	Absent Kind = iota // no such field
	Null               // nothing after the colon, "null" or "~"
	String
	Number
	Bool
	List
	Map
)

// A Value is the frontmatter or a part of it. The zero Value is Absent.
type Value struct {
	Kind Kind
	// Text is a String's contents, or a Number or Bool as it was written, so
	// that version 1.10 stays "1.10". It is empty for the other kinds.
	Text string
	// Items holds a List's entries, and Fields a Map's, in the file's order.
	Items  []Value
	Fields []Field
	// Line and Column give the value's start in the file, counted from 1.
	// Columns count characters.
	Line, Column int
}

// A Field is one entry of a Map.
type Field struct {
	// Key is empty if the key is itself a list or a map.
	Key string
	// Line and Column give the key's start in the file.
	Line, Column int
	Value        Value
}

// Get returns the value under a Map's key. Anything else is Absent, so calls
// can be chained: v.Get("metadata").Get("author").
func (v Value) Get(key string) Value {
	for i := range v.Fields {
		if v.Fields[i].Key == key {
			return v.Fields[i].Value
		}
	}
	return Value{}
}

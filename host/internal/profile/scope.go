package profile

// A scope is a set of declared names. It is partial if some declaration could
// not be read, and then no name is known to be missing.
type scope struct {
	names   []string
	first   map[string]Position
	partial bool
}

func scopeOf[T any](items field[[]T], name func(T) word) *scope {
	s := &scope{partial: items.bad}
	for _, item := range items.value {
		s.add(name(item))
	}
	return s
}

func itself(w word) word { return w }

func keyOf[T any](e entry[T]) word { return e.key }

// add reports whether the name is a repeat.
func (s *scope) add(name word) (repeated bool) {
	s.partial = s.partial || name.bad
	if !name.set || s.has(name.value) {
		return name.set
	}
	if s.first == nil {
		s.first = map[string]Position{}
	}
	s.first[name.value], s.names = name.at, append(s.names, name.value)
	return false
}

func (s *scope) has(name string) bool {
	_, ok := s.first[name]
	return ok
}

// lacks reports whether a name is known not to be declared.
func (s *scope) lacks(name word) bool { return name.set && !s.partial && !s.has(name.value) }

func (s *scope) hint(name word) hint { return hint{name.value, s.names} }

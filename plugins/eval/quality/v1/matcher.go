package quality

import "iter"

// A matcher finds every keyword in one pass, with one table look-up a byte
// (the Aho-Corasick automaton). That is several times faster than a search for
// each keyword, and a regexp is slower than either.
type matcher struct {
	keywords []keyword
	// column maps a byte to its column in next. Both cases of a letter share
	// one, and bytes that no keyword has share column 0.
	column [256]uint8
	// next has a row for each state, and a state is the offset of its row.
	next []state
	// ending lists, row by row, the keywords that end in that state.
	ending [][]uint8
}

type state = uint16

const (
	rowSize = 32
	// endsHere is set in an entry of next if a keyword ends in that state.
	// States are multiples of rowSize, so the bit is free.
	endsHere = 1
)

func newMatcher(keywords []keyword) *matcher {
	m := &matcher{keywords: keywords}
	m.buildTrie()
	m.addFallbacks()
	for i, s := range m.next {
		if len(m.ending[s/rowSize]) > 0 {
			m.next[i] |= endsHere
		}
	}
	return m
}

func (m *matcher) buildTrie() {
	columns, maxRows := uint8(1), 1
	for _, k := range m.keywords {
		maxRows += len(k.text)
		for _, c := range []byte(k.text) {
			if m.column[c] == 0 {
				m.column[c] = columns
				columns++
			}
		}
	}
	copy(m.column['A':'Z'+1], m.column['a':])

	m.next = make([]state, maxRows*rowSize)
	m.ending = make([][]uint8, 1, maxRows)
	for index, k := range m.keywords {
		var s state
		for _, c := range []byte(k.text) {
			edge := &m.next[s+state(m.column[c])]
			if *edge == 0 {
				*edge = state(len(m.ending) * rowSize)
				m.ending = append(m.ending, nil)
			}
			s = *edge
		}
		m.ending[s/rowSize] = append(m.ending[s/rowSize], uint8(index))
	}
	m.next = m.next[:len(m.ending)*rowSize]
}

// addFallbacks fills each missing edge with that of the state's longest proper
// suffix. Breadth first, a suffix is complete before it is needed.
func (m *matcher) addFallbacks() {
	type visit struct{ state, suffix state }
	queue := make([]visit, 1, len(m.ending))
	for i := 0; i < len(queue); i++ {
		v := queue[i]
		for column := range state(rowSize) {
			var fallback state
			if v.state != 0 {
				fallback = m.next[v.suffix+column]
			}
			child := m.next[v.state+column]
			if child == 0 {
				m.next[v.state+column] = fallback
				continue
			}
			m.ending[child/rowSize] = append(m.ending[child/rowSize], m.ending[fallback/rowSize]...)
			queue = append(queue, visit{child, fallback})
		}
	}
}

// matches yields the index and the end offset of every keyword in text,
// overlapping ones included.
func (m *matcher) matches(text string) iter.Seq2[uint8, int] {
	return func(yield func(uint8, int) bool) {
		for s, end := m.advance(text, 0, 0); s != 0; s, end = m.advance(text, end, s) {
			for _, index := range m.ending[s/rowSize] {
				if !yield(index, end) {
					return
				}
			}
		}
	}
}

// advance reads on until a keyword ends. At the end of text the state is 0.
func (m *matcher) advance(text string, from int, s state) (_ state, end int) {
	next, at := m.next, uint(s)
	for i := from; i < len(text); i++ {
		if at = uint(next[at+uint(m.column[text[i]])]); at&endsHere != 0 {
			return state(at) &^ endsHere, i + 1
		}
	}
	return 0, len(text)
}

package quality

import "math/bits"

// A termTable maps terms to small values. Every word of a body is looked up,
// which in a map would take several times as long.
type termTable struct {
	slots [tableSlots]struct {
		tag   uint32
		value uint16
	}
	size int
}

const tableSlots = 2048

func (t *termTable) slot(key term) (index, tag uint32) {
	high, low := bits.Mul64(uint64(key), 0x9E3779B97F4A7C15)
	mixed := high ^ low
	index, tag = uint32(mixed>>48)%tableSlots, uint32(mixed>>16)
	for t.slots[index].value != 0 && t.slots[index].tag != tag {
		index = (index + 1) % tableSlots
	}
	return index, tag
}

// get returns 0 for a term that is not there.
func (t *termTable) get(key term) uint16 {
	index, _ := t.slot(key)
	return t.slots[index].value
}

// set takes no new term once the table is half full. The value must not be 0.
func (t *termTable) set(key term, value uint16) {
	index, tag := t.slot(key)
	if t.slots[index].value == 0 {
		if t.size == tableSlots/2 {
			return
		}
		t.size++
	}
	t.slots[index].tag, t.slots[index].value = tag, value
}

package safety

import (
	"crypto/sha256"
	"encoding/binary"
)

// A digest identifies matched text without showing it.
type digest [sha256.Size]byte

func digestOf(match string) digest { return sha256.Sum256([]byte(match)) }

func (d digest) with(next digest) digest { return sha256.Sum256(append(d[:], next[:]...)) }

// id ends a message, so that a baseline that accepts one match does not accept
// another. It has only letters, as baselines ignore digits.
func (d digest) id() string {
	var letters [10]byte
	n := binary.BigEndian.Uint64(d[:])
	for i := range letters {
		letters[i], n = 'a'+byte(n%26), n/26
	}
	return " (id " + string(letters[:]) + ")"
}

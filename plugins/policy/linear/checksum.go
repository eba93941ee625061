package linear

import (
	"encoding/binary"
	"hash/crc32"
)

const checksumSize = 4

// seal appends a checksum, since most changes to a weight leave a model well formed.
func seal(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// unseal returns what was sealed, or nil if it has changed.
func unseal(data []byte) []byte {
	n := len(data) - checksumSize
	if n < 0 || binary.LittleEndian.Uint32(data[n:]) != crc32.ChecksumIEEE(data[:n]) {
		return nil
	}
	return data[:n]
}

package calibrate

import "math/bits"

// A Filter is a set of hashes, as a Bloom filter. It is stored in model files,
// so how it places them must not change.
type Filter []byte

// bitsPerHash keeps false matches under 2%.
const bitsPerHash = 16

// NewFilter returns the filter of some hashes, or nil if there are none.
func NewFilter(hashes map[uint64]struct{}) Filter {
	if len(hashes) == 0 {
		return nil
	}
	f := make(Filter, max(len(hashes)*bitsPerHash/8, 1024))
	for hash := range hashes {
		for _, bit := range f.places(hash) {
			f[bit/8] |= 1 << (bit % 8)
		}
	}
	return f
}

func (f Filter) places(hash uint64) [2]uint64 {
	first, _ := bits.Mul64(hash, uint64(len(f))*8)
	second, _ := bits.Mul64(bits.RotateLeft64(hash, 32), uint64(len(f))*8)
	return [2]uint64{first, second}
}

// Has reports whether the hash is probably in the set.
func (f Filter) Has(hash uint64) bool {
	p := f.places(hash)
	return len(f) > 0 && f[p[0]/8]>>(p[0]%8)&(f[p[1]/8]>>(p[1]%8))&1 == 1
}

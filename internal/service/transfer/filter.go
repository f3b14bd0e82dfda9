package transfer

import "github.com/cespare/xxhash/v2"

// bloomFilter is a set of strings of a fixed size. It may claim to hold a string
// that was never added, the more often the fuller it is.
type bloomFilter []uint64

func newBloomFilter(bytes int) bloomFilter { return make(bloomFilter, bytes/8) }

// locate returns the word for a string, and two of its bits.
func (f bloomFilter) locate(text string) (word *uint64, bits uint64) {
	hash := xxhash.Sum64String(text)
	return &f[(hash>>12)%uint64(len(f))], 1<<(hash&63) | 1<<(hash>>6&63)
}

func (f bloomFilter) add(text string) {
	word, bits := f.locate(text)
	*word |= bits
}

func (f bloomFilter) mayHold(text string) bool {
	if len(f) == 0 {
		return false
	}
	word, bits := f.locate(text)
	return *word&bits == bits
}

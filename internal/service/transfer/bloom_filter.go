package transfer

import "github.com/cespare/xxhash/v2"

// bloomFilter is a set of strings that takes a fixed amount of memory. It has false positives, which become more
// frequent as it fills, but no false negatives. A nil filter is empty, and cannot be added to.
type bloomFilter []uint64

func newBloomFilter(bytes int) bloomFilter {
	const bytesPerWord = 8
	return make(bloomFilter, bytes/bytesPerWord)
}

// locate returns the word that a string maps to, and a mask of its two bits in that word. The two lowest groups of
// six bits in the hash select the bits, and the rest of the hash selects the word.
func (f bloomFilter) locate(text string) (word *uint64, mask uint64) {
	hash := xxhash.Sum64String(text)
	firstBit := hash & 63
	secondBit := (hash >> 6) & 63
	return &f[(hash>>12)%uint64(len(f))], 1<<firstBit | 1<<secondBit
}

func (f bloomFilter) add(text string) {
	word, mask := f.locate(text)
	*word |= mask
}

func (f bloomFilter) mayContain(text string) bool {
	if len(f) == 0 {
		return false
	}
	word, mask := f.locate(text)
	return *word&mask == mask
}

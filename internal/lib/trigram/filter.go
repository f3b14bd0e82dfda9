package trigram

import "math/bits"

// These define the Bloom filter of a segment. It is stored, so they must not change.
const (
	filterGramLength = 6
	// filterPageSize lets four pages share one of a database's pages of 4 KiB.
	filterPageSize = 992
	// filterBitsPerGram is how many bits a gram sets. All are on one page.
	filterBitsPerGram = 3
)

const (
	// maxFilterPages is a power of two, and has about five bits for each gram of a full segment of random text.
	maxFilterPages = 8192
	// maxFilterFill is the share of set bits up to which a filter is made smaller. One absent gram in 16 then passes.
	maxFilterFill = 0.4
)

// filterKey is the hash of a gram.
type filterKey uint64

// filterKeyOf mixes the bits of a gram with the constants of SplitMix64.
func filterKeyOf(gram uint64) filterKey {
	gram = (gram ^ gram>>30) * 0xBF58476D1CE4E5B9
	gram = (gram ^ gram>>27) * 0x94D049BB133111EB
	return filterKey(gram ^ gram>>31)
}

// page returns the number of the key's page, in a filter whose number of pages is a power of two.
func (k filterKey) page(pageCount int) int { return int(k) & (pageCount - 1) }

// bit returns the place on its page of one of the key's bits.
func (k filterKey) bit(i int) (index int, mask byte) {
	number := int(uint16(k>>(16*(i+1)))) % (8 * filterPageSize)
	return number / 8, 1 << (number % 8)
}

// isOn reports whether the key's page may have it.
func (k filterKey) isOn(page []byte) (bool, error) {
	if len(page) != filterPageSize {
		return false, errDamagedPage
	}
	for i := range filterBitsPerGram {
		if index, mask := k.bit(i); page[index]&mask == 0 {
			return false, nil
		}
	}
	return true, nil
}

// filter is the pages of a Bloom filter, one after the other.
type filter []byte

func newFilter() filter { return make(filter, maxFilterPages*filterPageSize) }

func (f filter) pageCount() int { return len(f) / filterPageSize }

func (f filter) page(number int) []byte { return f[number*filterPageSize:][:filterPageSize] }

func (f filter) add(k filterKey) {
	page := f.page(k.page(f.pageCount()))
	for i := range filterBitsPerGram {
		index, mask := k.bit(i)
		page[index] |= mask
	}
}

// shrink lays the second half of the filter over the first, for as long as that keeps it within maxFilterFill.
func (f filter) shrink() filter {
	setBits := 0
	for _, b := range f {
		setBits += bits.OnesCount8(b)
	}
	for f.pageCount() > 1 && float64(setBits) <= maxFilterFill*float64(8*len(f)/2) {
		half := len(f) / 2
		for i, b := range f[half:] {
			f[i] |= b
		}
		f = f[:half]
	}
	return f
}

// Package trigram is an index for finding substrings among many short documents.
//
// A trigram is three consecutive bytes. A document can hold a substring only if it has all of the substring's trigrams,
// so the index narrows a search down to a few candidates, which the caller must check. It ignores the case of ASCII
// letters.
//
// The index is made of segments that never grow. For each term, which is the hash of a trigram, a segment has a
// bitmap of the documents that hold it. The bitmaps are spread over numbered pages of about a kilobyte, which the
// caller stores. A page is a list of entries: a term, a length, and a Roaring bitmap of that length.
//
// A large segment has nearly every trigram, so it takes several bitmaps to rule it out. Further pages therefore hold a
// Bloom filter of all runs of six bytes, which does that for a rare word in one read.
package trigram

import (
	"encoding/binary"
	"errors"
	"iter"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	trigramLength = 3
	// termBits is the size of a term. It bounds the memory that a Builder needs for text in any script.
	termBits = 17
	// entryHeaderSize is the size of an entry's term and length, which take four bytes each.
	entryHeaderSize = 8
)

var errDamagedPage = errors.New("a page of the search index is damaged")

// term is the hash of a trigram. It is stored, so its definition must not change.
type term uint32

// gramsOf yields each run of some consecutive bytes, at most 7, that has no space or line break.
func gramsOf(text string, length int) iter.Seq[uint64] {
	mask := uint64(1)<<(8*length) - 1
	return func(yield func(uint64) bool) {
		var window uint64
		wordLength := 0
		for i := range len(text) {
			c := text[i]
			if c == ' ' || c == '\n' {
				wordLength = 0
				continue
			}
			if 'A' <= c && c <= 'Z' {
				c += 'a' - 'A'
			}
			window = (window<<8 | uint64(c)) & mask
			wordLength++
			if wordLength >= length && !yield(window) {
				return
			}
		}
	}
}

func termOf(trigram uint64) term {
	const fibonacciMultiplier = 2654435769
	return term(uint32(trigram) * fibonacciMultiplier >> (32 - termBits))
}

func appendEntry(page []byte, t term, documents *roaring.Bitmap) ([]byte, error) {
	encoded, err := documents.ToBytes()
	if err != nil {
		return nil, err
	}
	page = binary.LittleEndian.AppendUint32(page, uint32(t))
	page = binary.LittleEndian.AppendUint32(page, uint32(len(encoded)))
	return append(page, encoded...), nil
}

// findEntry returns the documents that a page lists for a term, which may be none.
func findEntry(page []byte, wanted term) (*roaring.Bitmap, error) {
	documents := roaring.New()
	for len(page) > 0 {
		found, encoded, rest, err := cutEntry(page)
		if err != nil {
			return nil, err
		}
		if found == wanted {
			return documents, documents.UnmarshalBinary(encoded)
		}
		page = rest
	}
	return documents, nil
}

// cutEntry returns the term and the encoded bitmap of a page's first entry, and the entries after it.
func cutEntry(page []byte) (t term, encoded, rest []byte, err error) {
	if len(page) < entryHeaderSize {
		return 0, nil, nil, errDamagedPage
	}
	end := entryHeaderSize + int(binary.LittleEndian.Uint32(page[4:]))
	if end > len(page) {
		return 0, nil, nil, errDamagedPage
	}
	return term(binary.LittleEndian.Uint32(page)), page[entryHeaderSize:end], page[end:], nil
}

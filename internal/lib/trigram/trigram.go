// Package trigram is an index for finding substrings among many short documents.
//
// A trigram is three consecutive bytes. A document can hold a substring only if it has all of the substring's trigrams,
// so the index narrows a search down to a few candidates, which the caller must check. It ignores the case of ASCII
// letters.
//
// The index is made of segments that never change. For each term, which is the hash of a trigram, a segment has a
// bitmap of the documents that hold it. The bitmaps are spread over numbered pages of about a kilobyte, which the
// caller stores. A page is a list of entries: a term, a length, and a Roaring bitmap of that length.
package trigram

import (
	"encoding/binary"
	"errors"
	"iter"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	// termBits is the size of a term. It bounds the memory that a Builder needs for text in any script.
	termBits = 17
	// entryHeaderSize is the size of an entry's term and length, which take four bytes each.
	entryHeaderSize = 8
)

var errDamagedPage = errors.New("a page of the search index is damaged")

// term is the hash of a trigram. It is stored, so its definition must not change.
type term uint32

// termsOf yields the term of each trigram that has no space or line break.
func termsOf(text string) iter.Seq[term] {
	const fibonacciMultiplier = 2654435769
	return func(yield func(term) bool) {
		var window uint32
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
			window = (window<<8 | uint32(c)) & 0xFFFFFF
			wordLength++
			if wordLength >= 3 && !yield(term(window*fibonacciMultiplier>>(32-termBits))) {
				return
			}
		}
	}
}

// page returns the number of the page that has the term, in a segment with pageCount pages.
func (t term) page(pageCount int) int { return int(t) % pageCount }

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
		if len(page) < entryHeaderSize {
			return nil, errDamagedPage
		}
		found := term(binary.LittleEndian.Uint32(page))
		end := entryHeaderSize + int(binary.LittleEndian.Uint32(page[4:]))
		if end > len(page) {
			return nil, errDamagedPage
		}
		if found == wanted {
			return documents, documents.UnmarshalBinary(page[entryHeaderSize:end])
		}
		page = page[end:]
	}
	return documents, nil
}

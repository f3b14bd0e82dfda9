package trigram

import (
	"bytes"

	"github.com/RoaringBitmap/roaring/v2"
)

// Erase returns one of the segment's pages without any trace of some documents. The other documents keep their numbers
// and are still found, so the pages can be replaced one by one while searches read them.
//
// A Bloom filter cannot forget, so a page of it comes back with every bit set. It then rules nothing out.
func (s Segment) Erase(number int, page []byte, documents *roaring.Bitmap) ([]byte, error) {
	if number >= s.TermPages {
		return bytes.Repeat([]byte{0xFF}, filterPageSize), nil
	}
	erased := make([]byte, 0, len(page))
	holders := roaring.New()
	for len(page) > 0 {
		t, encoded, rest, err := cutEntry(page)
		if err != nil {
			return nil, err
		}
		if _, err := holders.FromBuffer(encoded); err != nil {
			return nil, err
		}
		entry := page[:len(page)-len(rest)]
		page = rest
		if !holders.Intersects(documents) {
			erased = append(erased, entry...)
			continue
		}
		others := roaring.AndNot(holders, documents)
		if others.IsEmpty() {
			continue
		}
		others.RunOptimize()
		erased, err = appendEntry(erased, t, others)
		if err != nil {
			return nil, err
		}
	}
	return erased, nil
}

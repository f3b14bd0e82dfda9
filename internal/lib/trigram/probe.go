package trigram

import "github.com/RoaringBitmap/roaring/v2"

// lookup is a gram of a search, as a term or as a key of the filter.
type lookup interface {
	// pageIn returns the number of the one page that has to be read.
	pageIn(segment Segment) int
	// documentsOn returns the documents that may have the gram, given that page.
	documentsOn(page []byte, segment Segment) (*roaring.Bitmap, error)
}

// probe is a lookup, and how many documents it has let through so far.
type probe struct {
	lookup
	passed, tried uint64
	expectedRatio float64
}

func (p *probe) ratio() float64 {
	if p.tried == 0 {
		return p.expectedRatio
	}
	return float64(p.passed) / float64(p.tried)
}

func (t term) pageIn(segment Segment) int { return int(t) % segment.TermPages }

func (t term) documentsOn(page []byte, _ Segment) (*roaring.Bitmap, error) { return findEntry(page, t) }

func (k filterKey) pageIn(segment Segment) int {
	return segment.TermPages + k.page(segment.FilterPages)
}

func (k filterKey) documentsOn(page []byte, segment Segment) (*roaring.Bitmap, error) {
	documents := roaring.New()
	isOn, err := k.isOn(page)
	if isOn {
		documents.AddRange(0, uint64(segment.Documents))
	}
	return documents, err
}

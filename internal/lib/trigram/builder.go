package trigram

import "github.com/RoaringBitmap/roaring/v2"

const (
	termCount = 1 << termBits
	// pageSize is the average size of a page, in bytes.
	pageSize = 1024
	// maxPendingTerms is how many terms a Builder collects before it adds them to its bitmaps.
	maxPendingTerms = 1 << 19
)

// Builder builds one segment. It numbers the documents from 0, in the order in which they are added.
type Builder struct {
	bitmaps   []*roaring.Bitmap // by term; nil for one that no document has
	filter    filter
	documents uint32

	// Adding each term to its bitmap at once would miss the processor's cache every time. So they are collected here,
	// and then sorted by term.
	pending []posting
	sorted  []uint32 // the documents of pending
}

// posting says that a document has a term.
type posting struct {
	term     term
	document uint32
}

// NewBuilder returns a Builder without documents.
func NewBuilder() *Builder {
	return &Builder{bitmaps: make([]*roaring.Bitmap, termCount), filter: newFilter()}
}

// Add adds the next document.
func (b *Builder) Add(text string) {
	for trigram := range gramsOf(text, trigramLength) {
		b.pending = append(b.pending, posting{term: termOf(trigram), document: b.documents})
	}
	for gram := range gramsOf(text, filterGramLength) {
		b.filter.add(filterKeyOf(gram))
	}
	b.documents++
	if len(b.pending) >= maxPendingTerms {
		b.flush()
	}
}

// flush moves the pending postings to the bitmaps, with a counting sort.
func (b *Builder) flush() {
	// next[t] is the place in sorted for the next document of term t.
	next := make([]int32, termCount+1)
	for _, p := range b.pending {
		next[p.term+1]++
	}
	for t := range termCount {
		next[t+1] += next[t]
	}
	b.sorted = append(b.sorted[:0], make([]uint32, len(b.pending))...)
	for _, p := range b.pending {
		b.sorted[next[p.term]] = p.document
		next[p.term]++
	}

	var start int32
	for t, end := range next[:termCount] {
		if end == start {
			continue
		}
		if b.bitmaps[t] == nil {
			b.bitmaps[t] = roaring.New()
		}
		b.bitmaps[t].AddMany(b.sorted[start:end])
		start = end
	}
	b.pending = b.pending[:0]
}

// Finish returns the pages of the segment. No document may be added afterwards.
func (b *Builder) Finish() Pages {
	b.flush()
	size := 0
	for _, bitmap := range b.bitmaps {
		if bitmap != nil {
			bitmap.RunOptimize()
			size += entryHeaderSize + int(bitmap.GetSerializedSizeInBytes())
		}
	}
	filter := b.filter.shrink()
	segment := Segment{
		Documents:   int(b.documents),
		TermPages:   min(size/pageSize+1, termCount),
		FilterPages: filter.pageCount(),
	}
	return Pages{Segment: segment, bitmaps: b.bitmaps, filter: filter}
}

// Pages are the pages of a finished segment. Each is encoded when it is asked for.
type Pages struct {
	Segment
	bitmaps []*roaring.Bitmap
	filter  filter
}

// Encode returns the page with a number below PageCount. It may be empty, but is never nil.
func (p Pages) Encode(number int) (page []byte, err error) {
	if number >= p.TermPages {
		return p.filter.page(number - p.TermPages), nil
	}
	page = []byte{}
	for t := number; t < termCount && err == nil; t += p.TermPages {
		if p.bitmaps[t] != nil {
			page, err = appendEntry(page, term(t), p.bitmaps[t])
		}
	}
	return page, err
}

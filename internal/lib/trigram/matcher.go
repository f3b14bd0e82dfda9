package trigram

import (
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// singleTermRounds is the number of rounds in which a Matcher reads only one term. After these, few segments are left
// that have no true match, so each further round reads twice as many terms as the one before.
const singleTermRounds = 4

// Segment describes a stored segment.
type Segment struct {
	Documents int
	Pages     int
}

// PageRef names a page of one of the segments that are passed to Matcher.Match, by its index among them.
type PageRef struct {
	Segment int
	Page    int
}

// PageReader returns the given pages, in the same order.
type PageReader func([]PageRef) ([][]byte, error)

// Matcher finds the documents that may hold all of some substrings. It learns which terms are rare from the segments
// that it has read, and reads those first in the next ones. It is not safe for concurrent use.
type Matcher struct {
	terms []*termFrequency
}

// termFrequency says in how many documents a term was found, out of how many in which it was looked for.
type termFrequency struct {
	term         term
	found, total uint64
}

// ratio is 0 for a term that has not been read, so that it gets its turn.
func (f *termFrequency) ratio() float64 { return float64(f.found) / float64(max(f.total, 1)) }

// NewMatcher returns nil if the index cannot narrow the search down, because no substring has a trigram.
func NewMatcher(substrings []string) *Matcher {
	var m Matcher
	seen := map[term]bool{}
	for _, substring := range substrings {
		for t := range termsOf(substring) {
			if !seen[t] {
				seen[t] = true
				m.terms = append(m.terms, &termFrequency{term: t})
			}
		}
	}
	if len(m.terms) == 0 {
		return nil
	}
	return &m
}

// Match returns the candidates in each of the segments. It works in rounds, with one call of read for each, and leaves
// a segment out as soon as it has no candidate left.
func (m *Matcher) Match(segments []Segment, read PageReader) ([]*roaring.Bitmap, error) {
	slices.SortStableFunc(m.terms, func(a, b *termFrequency) int { return cmp.Compare(a.ratio(), b.ratio()) })

	candidates := make([]*roaring.Bitmap, len(segments))
	for i, segment := range segments {
		candidates[i] = roaring.New()
		candidates[i].AddRange(0, uint64(segment.Documents))
	}
	unread := m.terms
	for round := 1; len(unread) > 0; round++ {
		count := min(1<<max(round-singleTermRounds, 0), len(unread))
		if err := intersect(candidates, segments, unread[:count], read); err != nil {
			return nil, err
		}
		unread = unread[count:]
	}
	return candidates, nil
}

// intersect removes from each segment's candidates those that lack one of the terms.
func intersect(candidates []*roaring.Bitmap, segments []Segment, terms []*termFrequency, read PageReader) error {
	var refs []PageRef
	for i, segment := range segments {
		if candidates[i].IsEmpty() {
			continue
		}
		for _, t := range terms {
			refs = append(refs, PageRef{Segment: i, Page: t.term.page(segment.Pages)})
		}
	}
	if len(refs) == 0 {
		return nil
	}
	pages, err := read(refs)
	if err != nil {
		return err
	}

	for i, ref := range refs {
		frequency := terms[i%len(terms)]
		documents, err := findEntry(pages[i], frequency.term)
		if err != nil {
			return err
		}
		frequency.found += documents.GetCardinality()
		frequency.total += uint64(segments[ref.Segment].Documents)
		candidates[ref.Segment].And(documents)
	}
	return nil
}

package trigram

import (
	"cmp"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

const (
	// singleProbeRounds is the number of rounds that read only one page of a segment. After these, few segments are
	// left that have no true match, so each further round reads twice as many pages as the one before.
	singleProbeRounds = 4
	// maxFilterProbes is how many grams are looked up in the filter of one segment.
	maxFilterProbes = 6

	// These are the shares of documents that a probe is taken to let through, until it has been tried. One that has
	// proved better goes before it.
	expectedFilterRatio = 0.5
	expectedTermRatio   = 0.02
)

// Segment describes a stored segment. Its pages of terms come first, and then those of its filter.
type Segment struct {
	Documents   int
	TermPages   int
	FilterPages int
}

// PageCount returns the number of all its pages.
func (s Segment) PageCount() int { return s.TermPages + s.FilterPages }

// PageRef names a page of one of the segments that are passed to Matcher.Match, by its index among them.
type PageRef struct {
	Segment int
	Page    int
}

// PageReader returns the given pages, in the same order.
type PageReader func([]PageRef) ([][]byte, error)

// Matcher finds the documents that may hold all of some substrings. It learns which grams are rare from the segments
// that it has read, and looks those up first in the next ones. It is not safe for concurrent use.
type Matcher struct {
	filterProbes []*probe
	termProbes   []*probe
}

// NewMatcher returns nil if the index cannot narrow the search down, because no substring has a trigram.
func NewMatcher(substrings []string) *Matcher {
	var (
		keys  []filterKey
		terms []term
	)
	for _, substring := range substrings {
		for gram := range gramsOf(substring, filterGramLength) {
			keys = append(keys, filterKeyOf(gram))
		}
		for trigram := range gramsOf(substring, trigramLength) {
			terms = append(terms, termOf(trigram))
		}
	}
	if len(terms) == 0 {
		return nil
	}

	// In the order of their hashes, the first few grams come from all over the text.
	slices.Sort(keys)
	slices.Sort(terms)
	var m Matcher
	for _, key := range slices.Compact(keys) {
		m.filterProbes = append(m.filterProbes, &probe{lookup: key, expectedRatio: expectedFilterRatio})
	}
	for _, t := range slices.Compact(terms) {
		m.termProbes = append(m.termProbes, &probe{lookup: t, expectedRatio: expectedTermRatio})
	}
	return &m
}

// Match returns the candidates in each of the segments. It works in rounds, with one call of read for each, and leaves
// a segment out as soon as it has no candidate left.
func (m *Matcher) Match(segments []Segment, read PageReader) ([]*roaring.Bitmap, error) {
	byRatio := func(a, b *probe) int { return cmp.Compare(a.ratio(), b.ratio()) }
	slices.SortStableFunc(m.filterProbes, byRatio)
	slices.SortStableFunc(m.termProbes, byRatio)

	candidates := make([]*roaring.Bitmap, len(segments))
	for i, segment := range segments {
		candidates[i] = roaring.New()
		candidates[i].AddRange(0, uint64(segment.Documents))
	}
	filterProbes := m.filterProbes[:min(len(m.filterProbes), maxFilterProbes)]
	for _, probes := range [][]*probe{filterProbes, m.termProbes} {
		for round := 1; len(probes) > 0; round++ {
			count := min(1<<max(round-singleProbeRounds, 0), len(probes))
			if err := runProbes(probes[:count], segments, candidates, read); err != nil {
				return nil, err
			}
			probes = probes[count:]
		}
	}
	return candidates, nil
}

// runProbes removes from each segment's candidates those that one of the probes rules out.
func runProbes(probes []*probe, segments []Segment, candidates []*roaring.Bitmap, read PageReader) error {
	var refs []PageRef
	for i, segment := range segments {
		if candidates[i].IsEmpty() {
			continue
		}
		for _, p := range probes {
			refs = append(refs, PageRef{Segment: i, Page: p.pageIn(segment)})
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
		p := probes[i%len(probes)]
		segment := segments[ref.Segment]
		documents, err := p.documentsOn(pages[i], segment)
		if err != nil {
			return err
		}
		p.passed += documents.GetCardinality()
		p.tried += uint64(segment.Documents)
		candidates[ref.Segment].And(documents)
	}
	return nil
}

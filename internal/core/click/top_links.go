package click

import "slices"

// maxMergedLinks is how many links a topLinks may list before it is trimmed to
// MaxLinks. Trimming sorts the list, so it is not done after every merge.
const maxMergedLinks = 5 * MaxLinks

// topLinks finds the most clicked links in bounded memory. It is a Misra-Gries
// summary: in whatever order aggregates are merged, a link that is not listed
// has at most 1/MaxLinks of all clicks.
//
// A listed link may have been missing from some of the merged lists, so its
// count is known only between two bounds. The lower bound is the clicks that
// were seen while it was listed. The upper bound adds the most that it can have
// had while it was not. The count of a link that was always listed is exact.
type topLinks struct {
	listed map[int64]listedLink // by link ID
	// unlistedMax is the most clicks that a link which is not listed can have.
	unlistedMax int64

	scratch []LinkCount // a buffer that merge reuses
}

// listedLink holds the bounds of one link in a topLinks.
type listedLink struct {
	lowerBound int64
	// excess is the link's upper bound minus topLinks.unlistedMax. Storing the
	// difference lets a merge raise the upper bounds of all links that the other
	// list lacks at once, by raising unlistedMax.
	excess int64
}

// merge adds the list of links in an encoded aggregate. clicks is how many of
// that aggregate's clicks are being counted, so no link can gain more. If
// partial is true, those are not all of its clicks, and the list raises only the
// upper bounds.
func (t *topLinks) merge(encoded []byte, clicks int64, partial bool) error {
	counts, unlistedMax, err := decodeLinkCounts(t.scratch[:0], encoded)
	if err != nil {
		return err
	}
	t.scratch = counts
	if t.listed == nil {
		t.listed = map[int64]listedLink{}
	}

	unlistedMax = min(unlistedMax, clicks)
	t.unlistedMax += unlistedMax
	for _, count := range counts {
		l := t.listed[count.ID]
		if !partial {
			l.lowerBound += count.Min
		}
		upperBound := min(count.Max, clicks)
		l.excess += max(upperBound-unlistedMax, 0)
		t.listed[count.ID] = l
	}
	if len(t.listed) > maxMergedLinks {
		t.trim()
	}
	return nil
}

// trim keeps the MaxLinks links with the highest upper bounds. More than
// MaxLinks links must be listed.
func (t *topLinks) trim() {
	counts := t.counts()
	t.unlistedMax = counts[MaxLinks].Max
	clear(t.listed)
	for _, count := range counts[:MaxLinks] {
		t.listed[count.ID] = listedLink{lowerBound: count.Min, excess: count.Max - t.unlistedMax}
	}
}

// counts returns the listed links in the order of highestBoundFirst.
func (t *topLinks) counts() []LinkCount {
	counts := make([]LinkCount, 0, len(t.listed))
	for id, l := range t.listed {
		counts = append(counts, LinkCount{ID: id, Min: l.lowerBound, Max: t.unlistedMax + l.excess})
	}
	slices.SortFunc(counts, highestBoundFirst)
	return counts
}

func (t *topLinks) reset() {
	clear(t.listed)
	t.unlistedMax = 0
}

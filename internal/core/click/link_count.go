package click

import (
	"cmp"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// MaxLinks is the most links that the encoded aggregate of an owner or of
// Everything lists.
const MaxLinks = 2000

// LinkCount gives a lower and an upper bound for the clicks of one link in an
// aggregate. The two are equal if the count is exact.
type LinkCount struct {
	ID       int64
	Min, Max int64
}

// highestBoundFirst orders links by descending upper bound, then by descending
// lower bound, and then by ID.
func highestBoundFirst(a, b LinkCount) int {
	if a.Max != b.Max {
		return cmp.Compare(b.Max, a.Max)
	}
	return cmp.Or(cmp.Compare(b.Min, a.Min), cmp.Compare(a.ID, b.ID))
}

// appendLinkCounts appends a list of top links to an encoded aggregate.
// unlistedMax is the most clicks that a link which is not in counts can have.
// If there are more than MaxLinks counts, they must be sorted by
// highestBoundFirst, and only the first MaxLinks are written.
func appendLinkCounts(b []byte, counts []LinkCount, unlistedMax int64) []byte {
	if len(counts) > MaxLinks {
		unlistedMax = counts[MaxLinks].Max
		counts = counts[:MaxLinks]
	}
	for _, count := range counts {
		var idBuf, messageBuf [64]byte
		id := strconv.AppendInt(idBuf[:0], count.ID, 10)
		message := appendBytes(messageBuf[:0], fieldCountName, id)
		message = appendInt(message, fieldCountClicks, count.Min)
		message = appendInt(message, fieldCountMissed, count.Max-count.Min)
		b = appendBytes(b, fieldAggregateLink, message)
	}
	if len(counts) > 0 || unlistedMax > 0 {
		// Even a zero is written, because decodeLinkCounts takes a list without this
		// field for one of data format 1.
		b = protowire.AppendTag(b, fieldAggregateUnlistedMax, protowire.VarintType)
		b = protowire.AppendVarint(b, uint64(unlistedMax))
	}
	return b
}

// decodeLinkCounts appends the top links of an encoded aggregate to counts. It
// also returns the most clicks that a link which is not among them can have.
func decodeLinkCounts(counts []LinkCount, aggregate []byte) ([]LinkCount, int64, error) {
	var unlistedMax int64
	isFormat1 := true
	r := fieldReader{data: aggregate}
	for r.next() {
		switch r.field {
		case fieldAggregateUnlistedMax:
			unlistedMax = r.value
			isFormat1 = false
		case fieldAggregateLink:
			count, err := decodeLinkCount(r.bytes)
			if err != nil {
				return nil, 0, err
			}
			counts = append(counts, count)
		}
	}
	if r.err != nil || unlistedMax < 0 || unlistedMax > maxCount {
		return nil, 0, errMalformed
	}

	// Stored data may hold a list of data format 1, which is cut off at MaxNames links
	// and has no bounds. If it is full, its lowest count is the best guess at how
	// many clicks any link may have lost.
	if isFormat1 && len(counts) >= MaxNames {
		lowest := slices.MaxFunc(counts, highestBoundFirst) // the last in that order
		unlistedMax = lowest.Min
		for i := range counts {
			counts[i].Max += unlistedMax
		}
	}
	return counts, unlistedMax, nil
}

// decodeLinkCount decodes and validates a Count message whose name is a link ID
// in decimal.
func decodeLinkCount(data []byte) (LinkCount, error) {
	var id, clicks, missed int64
	r := fieldReader{data: data}
	for r.next() {
		switch r.field {
		case fieldCountName:
			var err error
			id, err = strconv.ParseInt(string(r.bytes), 10, 64)
			if err != nil {
				return LinkCount{}, errMalformed
			}
		case fieldCountClicks:
			clicks = r.value
		case fieldCountMissed:
			missed = r.value
		}
	}
	if r.err != nil || min(clicks, missed) < 0 || max(clicks, missed) > maxCount {
		return LinkCount{}, errMalformed
	}
	return LinkCount{ID: id, Min: clicks, Max: clicks + missed}, nil
}

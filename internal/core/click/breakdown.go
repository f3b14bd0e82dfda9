package click

import (
	"cmp"
	"slices"
)

// maxMergedNames limits how many names a breakdown holds in memory while many
// aggregates are merged into it.
const maxMergedNames = 100 * MaxNames

// breakdown sums the counts of one dimension by name. The zero value is empty.
type breakdown struct {
	counts []Count
	index  map[string]int // the position of each name in counts
}

// add merges an encoded Count message into b.
func (b *breakdown) add(encoded []byte) error {
	// A name that is already present was validated when it was inserted.
	name, clicks, ok := decodeCountFast(encoded)
	if ok && b.addToExisting(name, clicks) {
		return nil
	}

	name, clicks, err := decodeCount(encoded)
	if err != nil {
		return err
	}
	if !b.addToExisting(name, clicks) {
		b.insert(Count{Name: string(name), Clicks: clicks})
	}
	return nil
}

// addEmptyName adds clicks to the count of the empty name.
func (b *breakdown) addEmptyName(clicks int64) {
	if clicks > 0 && !b.addToExisting(nil, clicks) {
		b.insert(Count{Clicks: clicks})
	}
}

// addToExisting adds clicks to the count of name. It returns false, and does
// nothing, if b does not have that name.
func (b *breakdown) addToExisting(name []byte, clicks int64) bool {
	i, ok := b.index[string(name)]
	if ok {
		b.counts[i].Clicks += clicks
	}
	return ok
}

// insert adds a name that b does not have. If b is full, it first drops the less
// clicked half of its names.
func (b *breakdown) insert(c Count) {
	if len(b.counts) == maxMergedNames {
		b.keepTop(maxMergedNames / 2)
	}
	if b.index == nil {
		b.index = map[string]int{}
	}
	b.index[c.Name] = len(b.counts)
	b.counts = append(b.counts, c)
}

// keepTop drops all but the n highest counts, and leaves those sorted by
// descending clicks. Ties are broken arbitrarily, which avoids comparing names.
func (b *breakdown) keepTop(n int) {
	slices.SortFunc(b.counts, func(x, y Count) int { return cmp.Compare(y.Clicks, x.Clicks) })
	b.counts = b.counts[:min(n, len(b.counts))]
	clear(b.index)
	for i, c := range b.counts {
		b.index[c.Name] = i
	}
}

func (b *breakdown) reset() {
	b.counts = b.counts[:0]
	clear(b.index)
}

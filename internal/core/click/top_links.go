package click

import (
	"cmp"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"
)

// MaxLinks is how many links the tally of an owner or of Everything lists.
const MaxLinks = 2000

// LinkCount bounds the clicks of one link in a tally.
type LinkCount struct {
	ID       int64
	Min, Max int64 // equal if the count is exact
}

// topLinks is a Misra-Gries summary of clicks by link. However its tallies were
// merged, a link that is not listed has at most 1/MaxLinks of all clicks. Each
// listed link also keeps the clicks that were seen while it was listed, so the
// count of a link that was always listed is exact.
type topLinks struct {
	listed map[int64]listedLink
	// unlisted is the most clicks that any link which is not listed can have.
	unlisted int64
	part     []LinkCount // scratch space of merge
}

type listedLink struct {
	seen int64
	// lead is how far the link's upper bound is above topLinks.unlisted.
	lead int64
}

// merge adds the list of an encoded tally, of whose clicks only the given
// number count. If those are not all, the list gives upper bounds alone.
func (t *topLinks) merge(encoded []byte, clicks int64, all bool) error {
	var unlisted int64
	var err error
	if t.part, unlisted, err = decodeLinks(t.part[:0], encoded); err != nil {
		return err
	}
	if t.listed == nil {
		t.listed = map[int64]listedLink{}
	}
	unlisted = min(unlisted, clicks)
	t.unlisted += unlisted
	for _, count := range t.part {
		l := t.listed[count.ID]
		if all {
			l.seen += count.Min
		}
		l.lead += max(min(count.Max, clicks)-unlisted, 0)
		t.listed[count.ID] = l
	}
	if len(t.listed) > 5*MaxLinks {
		t.trim()
	}
	return nil
}

// trim keeps the MaxLinks links with the highest bounds.
func (t *topLinks) trim() {
	if len(t.listed) <= MaxLinks {
		return
	}
	counts := t.counts()
	t.replace(counts[:MaxLinks], counts[MaxLinks].Max)
}

func (t *topLinks) replace(counts []LinkCount, unlisted int64) {
	clear(t.listed)
	t.unlisted = unlisted
	for _, count := range counts {
		t.listed[count.ID] = listedLink{seen: count.Min, lead: count.Max - unlisted}
	}
}

// counts returns the listed links, highest bound first.
func (t *topLinks) counts() []LinkCount {
	counts := make([]LinkCount, 0, len(t.listed))
	for id, l := range t.listed {
		counts = append(counts, LinkCount{ID: id, Min: l.seen, Max: t.unlisted + l.lead})
	}
	slices.SortFunc(counts, highestBoundFirst)
	return counts
}

func highestBoundFirst(a, b LinkCount) int {
	if a.Max != b.Max {
		return cmp.Compare(b.Max, a.Max)
	}
	return cmp.Or(cmp.Compare(b.Min, a.Min), cmp.Compare(a.ID, b.ID))
}

func (t *topLinks) reset() { t.replace(nil, 0) }

// appendLinks encodes the first MaxLinks of counts, which must be in order if
// there are more. unlisted bounds the links that counts lacks.
func appendLinks(b []byte, counts []LinkCount, unlisted int64) []byte {
	if len(counts) > MaxLinks {
		counts, unlisted = counts[:MaxLinks], counts[MaxLinks].Max
	}
	for _, count := range counts {
		var digits, room [64]byte
		entry := appendBytes(room[:0], countName, strconv.AppendInt(digits[:0], count.ID, 10))
		entry = appendInt(entry, countClicks, count.Min)
		entry = appendInt(entry, countMissed, count.Max-count.Min)
		b = appendBytes(b, tallyLinks, entry)
	}
	if len(counts) > 0 || unlisted > 0 { // also a zero, which tells this list from one of format 1
		b = protowire.AppendVarint(protowire.AppendTag(b, tallyUnlisted, protowire.VarintType), uint64(unlisted))
	}
	return b
}

// decodeLinks appends the list of an encoded tally to counts, and returns the
// bound on the links that it lacks.
func decodeLinks(counts []LinkCount, tally []byte) (_ []LinkCount, unlisted int64, err error) {
	bounded := false
	r := reader{rest: tally}
	for r.next() {
		switch r.field {
		case tallyUnlisted:
			unlisted, bounded = r.value, true
		case tallyLinks:
			count, err := decodeLinkCount(r.bytes)
			if err != nil {
				return nil, 0, err
			}
			counts = append(counts, count)
		}
	}
	if unlisted < 0 || unlisted > maxCount {
		return nil, 0, errMalformed
	}
	// Format 1 cut its lists at MaxNames, and kept no bounds. The lowest count
	// of a full list is the best guess at what any link may have lost.
	if !bounded && len(counts) >= MaxNames {
		unlisted = slices.MaxFunc(counts, highestBoundFirst).Min
		for i := range counts {
			counts[i].Max += unlisted
		}
	}
	return counts, unlisted, r.err
}

func decodeLinkCount(data []byte) (count LinkCount, err error) {
	var missed int64
	r := reader{rest: data}
	for r.next() && err == nil {
		switch r.field {
		case countName:
			count.ID, err = strconv.ParseInt(string(r.bytes), 10, 64)
		case countClicks:
			count.Min = r.value
		case countMissed:
			missed = r.value
		}
	}
	if r.err != nil || err != nil || min(count.Min, missed) < 0 || max(count.Min, missed) > maxCount {
		return count, errMalformed
	}
	count.Max = count.Min + missed
	return count, nil
}

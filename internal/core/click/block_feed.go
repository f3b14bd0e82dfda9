package click

import "slices"

// FeedFilter chooses the clicks of one block that a page of the feed shows.
type FeedFilter struct {
	Includes func(Source) bool
	// FirstOnly keeps only each link's earliest click by a person in the block.
	FirstOnly bool
	// From is the time of the earliest click to keep, in Unix seconds.
	From int64
	// After leaves out the clicks up to that ID.
	After EventID
}

// feedRow is a click that has passed a FeedFilter.
type feedRow struct {
	id         EventID
	group, row int32
}

// Feed returns up to limit clicks that pass a filter, in order of ID, and reports whether the block has more.
func (b *Block) Feed(filter FeedFilter, limit int) (events []*Event, more bool) {
	var (
		groups []blockGroup
		rows   []feedRow
	)
	for g := range b.allGroups() {
		if !filter.Includes(g.Source) {
			continue
		}
		if rows == nil { // A page of everybody's clicks would otherwise spend a fifth of its time on growing these.
			rows = make([]feedRow, 0, b.clicks-int(g.start))
			groups = make([]blockGroup, 0, b.groups)
		}
		for row := g.start; row < g.end; row++ {
			rows = append(rows, feedRow{id: b.id(row), group: int32(len(groups)), row: row})
		}
		groups = append(groups, g)
	}
	if filter.FirstOnly {
		rows = b.firstByPerson(rows, groups)
	}
	rows = slices.DeleteFunc(rows, func(r feedRow) bool {
		return r.id.Compare(filter.After) <= 0 || r.id.Unix() < filter.From
	})
	slices.SortFunc(rows, func(a, b feedRow) int { return a.id.Compare(b.id) })

	reader := eventReader{block: b}
	page := make([]Event, min(len(rows), limit))
	events = make([]*Event, len(page))
	for i := range page {
		reader.read(&page[i], &groups[rows[i].group], rows[i].row)
		events[i] = &page[i]
	}
	return events, len(rows) > limit
}

// firstByPerson returns, for each link among some rows, the earliest that is no bot's.
func (b *Block) firstByPerson(rows []feedRow, groups []blockGroup) []feedRow {
	var firsts []feedRow
	indexes := map[int64]int{}
	for _, r := range rows {
		if b.isBot(r.row) {
			continue
		}
		linkID := groups[r.group].Link
		i, found := indexes[linkID]
		if !found {
			indexes[linkID] = len(firsts)
			firsts = append(firsts, r)
		} else if r.id.Compare(firsts[i].id) < 0 {
			firsts[i] = r
		}
	}
	return firsts
}

// Without returns the clicks of a block, except those of the links for which isErased is true. The result is empty if
// none is left.
func (b *Block) Without(isErased func(linkID int64) bool) Chunk { return b.repack(isErased, nil) }

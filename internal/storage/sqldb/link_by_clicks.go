package sqldb

import (
	"context"
	"slices"

	"atajo/internal/core/link"
)

// listByClicks is listLinks for the order by clicks.
func (sc *scan) listByClicks(ctx context.Context, q LinkQuery) ([]*link.Link, error) {
	// Most links are never clicked, so it is shorter to go through the clicked ones, if they fill the page. In reverse
	// they are all that can follow a clicked link.
	if q.ByClicks && q.Owners.All() && q.selectsAll() && q.startsAmongClicked() {
		found, err := sc.byClicks(ctx, q, clickedIndex())
		if err != nil || q.Reverse || (found.isFull() && found.last().Clicks > 0) {
			return found.links, err
		}
	}

	index, remaining := indexFor(q.LinkFilter)
	index.direction = q.direction()
	q.LinkFilter = remaining
	found, err := sc.byClicks(ctx, q, index)
	return found.links, err
}

// startsAmongClicked reports whether a query by clicks starts in the part of the list whose links have been clicked.
func (q LinkQuery) startsAmongClicked() bool {
	if q.After == nil {
		return !q.Reverse
	}
	return q.After.Rank > 0
}

// byClicks reads every chunk. Once it has a full page, it fetches only links that come before the page's last.
func (sc *scan) byClicks(ctx context.Context, q LinkQuery, index indexRange) (pageBuilder, error) {
	var before *Position
	page := pageBuilder{limit: q.Limit}
	err := sc.eachChunk(ctx, index, q.startOfCreated(index.direction, nil), func(c chunk) (bool, error) {
		found := pageBuilder{limit: q.Limit}
		if err := sc.matchChunk(ctx, q, c, before, &found); err != nil {
			return true, err
		}
		merged := slices.Concat(page.links, found.links)
		slices.SortFunc(merged, q.compare)
		page = pageBuilder{limit: q.Limit}
		for _, l := range merged {
			page.add(l)
			if page.isFull() {
				// Any link beyond this one has been dropped, and so no later chunk may add one.
				before = q.PositionOf(l)
				break
			}
		}
		return q.endsIn(c), nil
	})
	return page, err
}

package sqldb

import (
	"context"
	"fmt"
	"math"
	"slices"

	"atajo/internal/core/link"
)

// The order by clicks has two parts. First come the clicked links, whose rank is their total. The others follow, newest
// first, so that an index by age has them in order. Their rank is their time of creation less unclickedOffset, which
// makes it negative.

const unclickedOffset = 1 << 62

// endOfClicked returns a position between the two parts of the order by clicks.
func endOfClicked() *Position { return &Position{Rank: 0, ID: math.MaxInt64} }

// clicksRank returns a link's rank in the order by clicks.
func clicksRank(l *link.Link) int64 {
	if l.Clicks > 0 {
		return l.Clicks
	}
	return l.CreatedAt.UnixMilli() - unclickedOffset
}

// holdsTotals reports whether the range has rows of link_totals, which belong to links of any owner.
func (index indexRange) holdsTotals() bool { return index.clicks == clickedIndex().clicks }

// clicksRank returns the expression for the rank of an entry's link in the order by clicks. A range of link_totals
// has no times of creation, so it must not be read beyond endOfClicked.
func (index indexRange) clicksRank() string {
	if index.holdsTotals() {
		return index.clicks
	}
	return fmt.Sprintf(`COALESCE(NULLIF(%s, 0), %s - %d)`, index.clicks, index.rank, int64(unclickedOffset))
}

// listByClicks is listLinks for the order by clicks.
func (sc *scan) listByClicks(ctx context.Context, q LinkQuery) ([]*link.Link, error) {
	top := newTopLinks(q)
	var err error
	switch {
	case len(q.Search) > 0:
		err = sc.addRange(ctx, q, top)
	case q.Reverse:
		err = sc.addLeastClicked(ctx, q, top)
	default:
		err = sc.addMostClicked(ctx, q, top)
	}
	return top.links, err
}

func (sc *scan) addMostClicked(ctx context.Context, q LinkQuery, top *topLinks) error {
	if q.After == nil || q.After.Rank > 0 {
		hasUnclicked, err := sc.addClicked(ctx, q, top)
		if err != nil || hasUnclicked || top.isFull() {
			return err
		}
	}
	return sc.addUnclicked(ctx, q, top)
}

func (sc *scan) addLeastClicked(ctx context.Context, q LinkQuery, top *topLinks) error {
	if q.After == nil || q.After.Rank <= 0 {
		// Without a position to start from, this goes through all links unless unclicked ones fill the page.
		err := sc.addUnclicked(ctx, q, top)
		if err != nil || q.After == nil || top.endsUnclicked() {
			return err
		}
		q.After = endOfClicked()
	}
	_, err := sc.addClicked(ctx, q, top)
	return err
}

// addClicked adds the clicked links of the page in the cheapest way, and reports whether that has also added the
// unclicked ones.
func (sc *scan) addClicked(ctx context.Context, q LinkQuery, top *topLinks) (hasUnclicked bool, err error) {
	found, isComplete, err := sc.clickedByZones(ctx, q)
	switch {
	case err != nil:
		return false, err
	case isComplete:
		top.merge(found)
		return false, nil
	case !q.selectsEveryLink():
		return true, sc.addRange(ctx, q, top)
	}

	// Most links are never clicked, so it is shorter to go through the totals than through the links.
	index := clickedIndex()
	index.direction = q.direction()
	var before *Position
	if !q.Reverse {
		before = endOfClicked()
	}
	return false, sc.eachChunk(ctx, index, nil, func(c chunk) (bool, error) {
		return false, sc.addChunk(ctx, q, c, before, top)
	})
}

func (f LinkFilter) selectsEveryLink() bool { return f.Owners.All() && f.selectsAll() }

// addRange goes through every link of the filter's range of an index.
func (sc *scan) addRange(ctx context.Context, q LinkQuery, top *topLinks) error {
	index, remaining := indexFor(q.LinkFilter)
	index.direction = q.direction()
	q.LinkFilter = remaining
	return sc.eachChunk(ctx, index, q.startOfCreated(index.direction, nil), func(c chunk) (bool, error) {
		return q.endsIn(c), sc.addChunk(ctx, q, c, nil, top)
	})
}

// addUnclicked goes through links by age, from q.After if that is an unclicked link, until no further unclicked link
// can belong on the page. It also adds the clicked links that it meets, so as not to lose one that has just got its
// first click.
func (sc *scan) addUnclicked(ctx context.Context, q LinkQuery, top *topLinks) error {
	index, remaining := indexFor(q.LinkFilter)
	index.direction = q.direction()
	q.LinkFilter = remaining
	var after *Position
	if q.After != nil && q.After.Rank <= 0 {
		after = &Position{Rank: q.After.Rank + unclickedOffset, ID: q.After.ID}
	}
	return sc.eachChunk(ctx, index, q.startOfCreated(index.direction, after), func(c chunk) (bool, error) {
		err := sc.addChunk(ctx, q, c, nil, top)
		isDone := top.endsUnclicked() || (top.isFull() && !q.Reverse)
		return isDone || q.endsIn(c), err
	})
}

// addChunk adds the links of a chunk that belong on the page. If before is not nil, they must come before it.
func (sc *scan) addChunk(ctx context.Context, q LinkQuery, c chunk, before *Position, top *topLinks) error {
	if top.cutoff != nil {
		before = top.cutoff
	}
	found := pageBuilder{limit: q.Limit}
	if err := sc.matchChunk(ctx, q, c, before, &found); err != nil {
		return err
	}
	top.merge(found.links)
	return nil
}

// topLinks is a page whose links are found in any order. It keeps those that come first.
type topLinks struct {
	pageBuilder
	query LinkQuery
	// cutoff is the position of the last link once the page is full. Any link beyond it has been dropped, and so none
	// may be added.
	cutoff *Position
}

func newTopLinks(q LinkQuery) *topLinks {
	return &topLinks{pageBuilder: pageBuilder{limit: q.Limit}, query: q}
}

// merge adds links. One that the page has already is replaced, since its total may have changed.
func (top *topLinks) merge(found []*link.Link) {
	if len(found) == 0 {
		return
	}
	isFound := make(map[int64]bool, len(found))
	for _, l := range found {
		isFound[l.ID] = true
	}
	merged := slices.DeleteFunc(top.links, func(l *link.Link) bool { return isFound[l.ID] })
	merged = append(merged, found...)
	slices.SortFunc(merged, top.query.compare)

	top.pageBuilder = pageBuilder{limit: top.limit}
	for _, l := range merged {
		top.add(l)
		if top.isFull() {
			top.cutoff = top.query.PositionOf(l)
			return
		}
	}
}

// endsUnclicked reports whether the page is full, and its last link has no clicks.
func (top *topLinks) endsUnclicked() bool { return top.cutoff != nil && top.cutoff.Rank < 0 }

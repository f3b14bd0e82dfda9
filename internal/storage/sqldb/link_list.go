package sqldb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
)

// LinkQuery asks for one page of links, by cursor.
type LinkQuery struct {
	LinkFilter

	Status link.Status  // empty for any
	Now    time.Time    // the time at which Status is judged
	Policy *link.Policy // the blocks and suspensions by which Status is judged; nil for none

	ByClicks bool      // most clicked first, instead of newest first
	Reverse  bool      // from the end of the list to its start: oldest or least clicked first
	After    *Position // the position of the last link on the previous page; nil for the first page
	Limit    int
}

// Position is a link's place in the order of a LinkQuery.
type Position struct {
	Rank int64 // the time of creation in milliseconds, or the rank by clicks; see link_by_clicks.go
	ID   int64
}

// Compare returns a positive number if p comes before other in a list, which runs from the highest position down.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Rank, other.Rank), cmp.Compare(p.ID, other.ID))
}

// PositionOf returns the value of After that continues the list after l.
func (q LinkQuery) PositionOf(l *link.Link) *Position {
	if q.ByClicks {
		return &Position{Rank: clicksRank(l), ID: l.ID}
	}
	return &Position{Rank: l.CreatedAt.UnixMilli(), ID: l.ID}
}

func (q LinkQuery) direction() direction {
	if q.Reverse {
		return ascending
	}
	return descending
}

// compare returns a negative number if the query returns a before b.
func (q LinkQuery) compare(a, b *link.Link) int {
	if q.Reverse {
		a, b = b, a
	}
	return q.PositionOf(b).Compare(*q.PositionOf(a))
}

// List returns a page of links. If it leaves some out to stay within paging.MaxBytes, it returns the others together
// with paging.ErrTruncated.
//
// A page of the newest links of an owner, a maker, a tag or a domain is a range of an index, and costs the same at any
// depth and in a database of any size. So do the first pages by clicks, unless a filter leaves few of the most clicked
// links. Anything else needs a scan, which may end in ErrScanTooLong or ErrScansBusy.
func (s *LinkStore) List(ctx context.Context, q LinkQuery) ([]*link.Link, error) {
	if q.Policy == nil {
		q.Policy = &link.Policy{}
	}
	if q.Owners.None() || q.contradictsItself() || q.hasImpossibleStatus() {
		return nil, nil
	}
	var links []*link.Link
	err := s.runScan(ctx, func(ctx context.Context, sc *scan) (err error) {
		links, err = sc.listLinks(ctx, q)
		return err
	})
	if err != nil {
		return nil, wrap("list links", err)
	}
	if count := paging.CountThatFit(links, (*link.Link).Size); count < len(links) {
		return slices.Delete(links, count, len(links)), paging.ErrTruncated
	}
	return links, nil
}

// ListByID returns the links that have the given IDs and are not deleted, in no particular order.
func (s *LinkStore) ListByID(ctx context.Context, ids []int64) ([]*link.Link, error) {
	links, err := readLinksByID(ctx, s.reads, &s.dialect, ids)
	return links, wrap("read links", err)
}

// hasImpossibleStatus reports whether the policy alone shows that no link has the status, which saves a whole scan.
func (q LinkQuery) hasImpossibleStatus() bool {
	return (q.Status == link.StatusBlocked && q.Policy.Blocked.IsEmpty()) ||
		(q.Status == link.StatusSuspended && q.Policy.Suspended.Len() == 0)
}

// pageBuilder collects the links of a page, in order.
type pageBuilder struct {
	limit int
	links []*link.Link
	bytes int
}

func (p *pageBuilder) add(l *link.Link) {
	p.links = append(p.links, l)
	p.bytes += l.Size()
}

// isFull reports whether the page has reached its limit, or has one link more than fits in paging.MaxBytes. That link
// shows that the list goes on.
func (p *pageBuilder) isFull() bool {
	return len(p.links) >= p.limit || (p.bytes > paging.MaxBytes && len(p.links) > 1)
}

// listLinks picks the cheapest way to answer a query. It returns the links of a pageBuilder.
func (sc *scan) listLinks(ctx context.Context, q LinkQuery) ([]*link.Link, error) {
	if q.wantsOwnerless() && q.Maker == "" {
		backfill, err := readOwnerlessBackfill(ctx, sc.db)
		if err != nil {
			return nil, err
		}
		q.hasOwnerlessIndex = backfill == nil
	}
	if q.ByClicks {
		return sc.listByClicks(ctx, q)
	}
	index, remaining := indexFor(q.LinkFilter)
	index.direction = q.direction()
	q.LinkFilter = remaining
	if q.Status != "" || !remaining.selectsAll() {
		return sc.byAge(ctx, q, index)
	}
	// Every entry of the range is in the list.
	found := pageBuilder{limit: q.Limit}
	err := sc.matchChunk(ctx, q, chunk{indexRange: index}, nil, &found)
	return found.links, err
}

// byAge reads chunks until the page is full.
func (sc *scan) byAge(ctx context.Context, q LinkQuery, index indexRange) ([]*link.Link, error) {
	page := pageBuilder{limit: q.Limit}
	err := sc.eachChunk(ctx, index, q.startOfCreated(index.direction, q.After), func(c chunk) (bool, error) {
		// The query and the chunk both have a start. Only one is kept, so the planner cannot seek by the looser.
		q.After = c.after
		c.after = nil

		err := sc.matchChunk(ctx, q, c, nil, &page)
		return page.isFull() || q.endsIn(c), err
	})
	return page.links, err
}

// matchChunk adds the links of a chunk that match the whole query to a page, until that is full. SQL can only narrow a
// status down, and link.Policy decides it, so the chunk is queried in growing batches until enough links have passed.
func (sc *scan) matchChunk(ctx context.Context, q LinkQuery, c chunk, before *Position, page *pageBuilder) error {
	const batchGrowth = 4
	addIfMatching := func(l *link.Link) error {
		hasStatus := q.Status == "" || q.Policy.Status(&l.Route, q.Now) == q.Status
		if hasStatus && q.matchesQueued(sc.dialect, l) {
			page.add(l)
		}
		if page.isFull() {
			return errEnough
		}
		return nil
	}

	q.Limit = page.limit - len(page.links)
	for {
		candidates, mayHaveMore, err := sc.queryChunk(ctx, q, c, before)
		if err != nil {
			return err
		}
		err = eachWhole(ctx, sc.db, sc.dialect, candidates, addIfMatching)
		if err != nil || !mayHaveMore {
			return ignoreEnough(err)
		}
		q.After = q.PositionOf(candidates[len(candidates)-1].Link)
		if len(candidates) == q.Limit {
			q.Limit *= batchGrowth
		}
	}
}

// queryChunk runs the one statement that returns the first q.Limit candidates of a chunk, or fewer if those are large.
// If before is not nil, it leaves out the links that do not come before it.
func (sc *scan) queryChunk(
	ctx context.Context, q LinkQuery, c chunk, before *Position,
) (candidates []sizedLink, mayHaveMore bool, err error) {
	w := c.where(sc.dialect)
	from := c.table
	rank := c.rank
	if q.ByClicks {
		// The chunk becomes a subquery. Its order keeps PostgreSQL on the chunk's index, and SQLite ignores it.
		indexOrder := c.direction.orderBy(rank, c.id)
		from = fmt.Sprintf(`(SELECT * FROM %s WHERE %s ORDER BY %s) %s`, c.table, w, indexOrder, c.alias())
		w.conditions = nil
		rank = c.clicksRank()
		if c.holdsTotals() {
			w.addOwners(`l.owner_id + 0`, q.Owners)
		}
	}
	from += c.joinLinks(sc.dialect, w)
	w.addPosition(sc.dialect, rank, c.id, q.direction().after(), q.After)
	w.addPosition(sc.dialect, rank, c.id, q.direction().before(), before)
	w.addChunkFilter(sc.dialect, q.LinkFilter)
	w.addStatusHint(q.Status, q.Now)

	columns := sizedLinkColumns()
	if q.ByClicks {
		// Each link must have the total by which it is sorted, since that becomes its position.
		columns = strings.Replace(columns, queuedTotalsColumn, `NULL`, 1)
	}

	// Adding 0 to the limit keeps SQLite from planning the statement anew for each value.
	limit := w.bind(q.Limit)
	query := fmt.Sprintf(`SELECT %s FROM %s %s WHERE %s ORDER BY %s LIMIT %s + 0`,
		columns, from, linkJoins, w, q.direction().orderBy(rank, c.id), limit)

	bytes := 0
	err = each(ctx, sc.db, func(row scanner) error {
		l, err := scanSizedLink(row)
		if err != nil {
			return err
		}
		candidates = append(candidates, l)
		bytes += l.textBytes
		mayHaveMore = len(candidates) == q.Limit || (bytes > paging.MaxBytes && len(candidates) > 1)
		if bytes > paging.MaxBytes && mayHaveMore {
			return errEnough
		}
		return nil
	}, query, w.args...)
	return candidates, mayHaveMore, ignoreEnough(err)
}

// addStatusHint adds a condition that all links with the status meet. Some links with another status meet it too.
func (w *where) addStatusHint(status link.Status, now time.Time) {
	switch status {
	case link.StatusActive:
		w.add(`NOT l.disabled AND (l.expires_at IS NULL OR l.expires_at > %s)`, now.UnixMilli())
	case link.StatusExpired:
		w.add(`NOT l.disabled AND l.expires_at <= %s`, now.UnixMilli())
	case link.StatusDisabled:
		w.add(`(l.disabled OR l.locked)`)
	case link.StatusScheduled, link.StatusExhausted:
		w.add(`l.options <> ''`)
	case link.StatusSuspended:
		w.add(`EXISTS (SELECT 1 FROM users s WHERE s.id = l.owner_id + 0 AND s.suspended)`)
	}
}

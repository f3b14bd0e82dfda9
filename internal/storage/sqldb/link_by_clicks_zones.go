package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"atajo/internal/core/link"
	"atajo/internal/lib/background"
)

// A page of clicked links is looked for in rounds. Each round lists the zones with the highest bounds (see
// click_zones.go), and reads them in that order until the next cannot beat the page's last link. If a filter leaves too
// few of their links, the next round starts again with more zones. It cannot continue the last round's list, because a
// zone whose bound has been raised meanwhile would be in neither list.

const (
	// maxZones bounds a round. A page that needs more zones is left to a scan.
	maxZones = 8192
	// A filter's own range of an index is scanned instead, unless it has entriesPerZone for each zone of a round, since
	// that many cost about as much as a zone. The first round is a guess, so it must be far cheaper than the scan.
	entriesPerZone      = 8
	entriesPerFirstZone = 64
	// maxRoundGrowth is how many times as many zones a round may list as the one before.
	maxRoundGrowth = 16
	// firstZoneChunk is the number of zones in a round's first chunk, which gives the page a cutoff if many links tie.
	firstZoneChunk = 8
	// zoneChunkCost is how many entries of dialect.chunkSize a zone counts for.
	zoneChunkCost = 16
)

// zone is a row of click_zones.
type zone struct{ id, bound int64 }

func scanZone(row scanner) (z zone, err error) {
	err = row.Scan(&z.id, &z.bound)
	return z, err
}

// ceiling returns the highest position that a link of the zone can have.
func (z zone) ceiling() Position { return Position{Rank: z.bound, ID: z.id*zoneSize + zoneSize - 1} }

// clickedByZones returns the clicked links of a page. If isComplete is false, it has given up because a scan is the
// better way to find them. A query in reverse must start from a position.
func (sc *scan) clickedByZones(ctx context.Context, q LinkQuery) (links []*link.Link, isComplete bool, err error) {
	// A zone's links are checked one by one, and these conditions cannot be.
	if len(q.Search) > 0 || q.ExternalID != "" || (len(q.WithTags.Names) > 1 && !q.WithTags.All) {
		return nil, false, nil
	}
	passed, err := sc.countPassedZones(ctx, q)
	if err != nil {
		return nil, false, err
	}

	ahead := 2 * q.Limit
	if q.Reverse {
		ahead = 0
	}
	for perZone := entriesPerFirstZone; passed+ahead <= maxZones; perZone = entriesPerZone {
		isWorthwhile, err := sc.areZonesWorthwhile(ctx, q, passed*entriesPerZone+ahead*perZone)
		if err != nil || !isWorthwhile {
			return nil, false, err
		}
		links, isComplete, err = sc.runZoneRound(ctx, q, ahead)
		if err != nil || isComplete || q.Reverse || passed+ahead == maxZones {
			return links, isComplete, err
		}
		// The share of the page that was filled tells how many zones would fill it. Twice that should do.
		growth := min(2*(q.Limit+1)/(len(links)+1), maxRoundGrowth)
		ahead = min(ahead*growth, maxZones-passed)
	}
	return nil, false, nil
}

// zonePosition returns q.After with its link's zone in place of the link.
func (q LinkQuery) zonePosition() *Position {
	return &Position{Rank: q.After.Rank, ID: q.After.ID / zoneSize}
}

// passedZones adds the condition for the zones that the list has reached before q.After. Each of them may have links on
// either side of that position, and so all must be read.
func passedZones(d *dialect, q LinkQuery, w *where) {
	if q.Reverse {
		w.addPosition(d, `bound`, `zone_id`, `>=`, q.zonePosition())
		return
	}
	// This leaves out the zones whose bound ties with the position, since those with higher IDs have nothing after it.
	w.add(`bound > %s`, q.After.Rank)
}

// countPassedZones counts passedZones, but not beyond what shows that they are too many.
func (sc *scan) countPassedZones(ctx context.Context, q LinkQuery) (int, error) {
	if q.After == nil {
		return 0, nil
	}
	var w where
	passedZones(sc.dialect, q, &w)
	query := fmt.Sprintf(`SELECT COUNT(*) FROM (SELECT 1 FROM click_zones WHERE %s ORDER BY bound LIMIT %d) z`,
		&w, maxZones+1)
	return scanValue[int](sc.db.QueryRowContext(ctx, query, w.args...))
}

// areZonesWorthwhile reports whether the zones can be used, and the filter's own range of an index has more than
// minEntries. It skips through that index, which costs a fraction of a scan.
func (sc *scan) areZonesWorthwhile(ctx context.Context, q LinkQuery, minEntries int) (bool, error) {
	if !q.selectsEveryLink() {
		index, _ := indexFor(q.LinkFilter)
		c := chunk{indexRange: index, after: q.startOfCreated(index.direction, nil), last: &Position{}}
		w := chunk{indexRange: index, after: c.after}.where(sc.dialect)
		query := fmt.Sprintf(`SELECT %s, %s FROM %s WHERE %s ORDER BY %s LIMIT 1 OFFSET %s`, index.rank, index.id,
			index.table, w, index.direction.orderBy(index.rank, index.id), w.bind(minEntries))
		err := sc.db.QueryRowContext(ctx, query, w.args...).Scan(&c.last.Rank, &c.last.ID)
		if errors.Is(err, sql.ErrNoRows) {
			return false, nil
		}
		if err != nil || q.endsIn(c) {
			return false, err
		}
	}
	lacks, err := lacksClickZones(ctx, sc.db)
	return !lacks, err
}

// listZones returns passedZones and up to ahead further zones, highest first. No link of another zone comes before end.
// If end is nil, there are too many zones.
func (sc *scan) listZones(ctx context.Context, q LinkQuery, ahead int) (zones []zone, end *Position, err error) {
	const highest = `SELECT * FROM (
		SELECT zone_id, bound FROM click_zones WHERE %s ORDER BY bound DESC, zone_id DESC LIMIT %s + 0) z`
	var (
		w     where
		query string
	)
	if q.After != nil {
		passedZones(sc.dialect, q, &w)
		query = fmt.Sprintf(highest, &w, w.bind(maxZones+1))
	}
	if !q.Reverse {
		w.conditions = nil
		if q.After != nil {
			query += ` UNION ALL `
			w.addPosition(sc.dialect, `bound`, `zone_id`, `<=`, q.zonePosition())
		}
		query += fmt.Sprintf(highest, &w, w.bind(ahead+1))
	}
	zones, err = collect(ctx, sc.db, scanZone, query, w.args...)
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(zones, func(a, b zone) int { return b.ceiling().Compare(a.ceiling()) })

	passed := 0
	for q.After != nil && passed < len(zones) && (q.Reverse || zones[passed].bound > q.After.Rank) {
		passed++
	}
	switch {
	case passed > maxZones:
		return nil, nil, nil
	case len(zones) > passed+ahead:
		return zones[:passed+ahead], new(zones[passed+ahead].ceiling()), nil
	default:
		return zones, endOfClicked(), nil
	}
}

// runZoneRound returns the links of the page that one round finds, and whether those are all the clicked ones.
func (sc *scan) runZoneRound(ctx context.Context, q LinkQuery, ahead int) ([]*link.Link, bool, error) {
	zones, end, err := sc.listZones(ctx, q, ahead)
	if err != nil || end == nil {
		return nil, false, err
	}
	if err := sc.advance(ctx, len(zones)); err != nil {
		return nil, false, err
	}

	top := newTopLinks(q)
	read := func() error { return sc.addZones(ctx, q, zones, end, top) }
	if sc.hasSlot {
		err = background.Run(background.CanWait, read)
	} else {
		err = read()
	}
	return top.links, top.isFull() || *end == *endOfClicked(), err
}

// addZones adds the links of some zones, which are in descending order, that come before end.
func (sc *scan) addZones(ctx context.Context, q LinkQuery, zones []zone, end *Position, top *topLinks) error {
	if q.Reverse { // The end lies behind the start.
		end = nil
	}
	// With at most one tag, this changes only the plan: it probes each link, and does not read all that have the tag.
	q.WithTags.All = true

	isRead := make(map[int64]bool, len(zones)) // On PostgreSQL, a zone can be listed twice.
	maxSize := max(sc.dialect.chunkSize/zoneChunkCost, firstZoneChunk)
	for size := firstZoneChunk; len(zones) > 0; size = min(4*size, maxSize) {
		var ids []int64
		for ; len(zones) > 0 && len(ids) < size; zones = zones[1:] {
			z := zones[0]
			canBeat := q.Reverse || top.cutoff == nil || z.ceiling().Compare(*top.cutoff) > 0
			if canBeat && !isRead[z.id] {
				isRead[z.id] = true
				ids = append(ids, z.id)
			}
		}
		if len(ids) == 0 {
			return nil
		}
		if err := sc.addChunk(ctx, q, zoneChunk(sc.dialect, q, ids), end, top); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// zoneChunk returns the chunk with the totals of some zones. It is in the order of the list, so that a statement need
// only look up links until it has a page.
func zoneChunk(d *dialect, q LinkQuery, zoneIDs []int64) chunk {
	index := clickedIndex()
	index.table = `(SELECT t.link_id, t.clicks FROM ` + d.totalsOfZones + `) c`
	index.conditions.bind(jsonArray(zoneIDs))
	index.rank = index.clicks
	index.direction = q.direction()
	return chunk{indexRange: index}
}

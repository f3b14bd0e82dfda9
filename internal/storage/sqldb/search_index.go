package sqldb

import (
	"context"
	"fmt"
	"slices"
	"time"

	"atajo/internal/core/auth"
)

const (
	// defaultSegmentSize is the size at which a segment is full: about 130,000 ordinary links. A search reads each
	// segment, and a build takes about twice this much memory.
	defaultSegmentSize = 24 << 20
	// maxSegmentLinks is how many links are offered to one segment.
	maxSegmentLinks = 200_000
	// queueDeleteBatch is how many rows one statement removes from the queue.
	queueDeleteBatch = 1000
)

// SearchStore maintains the index for searches; see the migration that adds search_queue for its tables.
//
// Triggers put each new or edited link in a queue. From there, and from the links that are older than the queue, the
// store builds segments of a trigram index. A search reads whatever is not indexed yet, so it is always complete.
//
// Only one process should call the methods that write. A second does no harm, but both may then fail.
type SearchStore struct {
	*engine
	segmentSize int64
}

// SearchBacklog is the work that the index waits for.
type SearchBacklog struct {
	Queued      int  // new and edited links, counted up to the limit that was asked for
	Backfilling bool // Some links from before the index existed are left.
}

// Backlog counts the queue up to a limit.
func (s *SearchStore) Backlog(ctx context.Context, limit int) (backlog SearchBacklog, err error) {
	err = s.reads.QueryRowContext(ctx, `
		SELECT (SELECT COUNT(*) FROM (SELECT 1 FROM search_queue ORDER BY created_at DESC LIMIT $1) q),
			EXISTS (SELECT 1 FROM search_backfill)`, limit).Scan(&backlog.Queued, &backlog.Backfilling)
	return backlog, wrap("read the search backlog", err)
}

// CountCreatedSince returns how many of the queued links were created since a time.
func (s *SearchStore) CountCreatedSince(ctx context.Context, since time.Time) (int, error) {
	count, err := scanValue[int](s.reads.QueryRowContext(ctx,
		`SELECT COUNT(*) FROM search_queue WHERE created_at >= $1`, since.UnixMilli()))
	return count, wrap("count new links", err)
}

// queuedLink is a row of search_queue.
type queuedLink struct {
	Position
	nonce  int64
	isEdit bool
}

func scanQueuedLink(row scanner) (l queuedLink, err error) {
	err = row.Scan(&l.Rank, &l.ID, &l.nonce, &l.isEdit)
	return l, err
}

// IndexQueued moves the newest links of the queue to a new segment, as many as fit.
func (s *SearchStore) IndexQueued(ctx context.Context) error {
	return wrap("index new links", s.indexQueued(ctx))
}

func (s *SearchStore) indexQueued(ctx context.Context) error {
	queued, err := collect(ctx, s.reads, scanQueuedLink, `
		SELECT created_at, link_id, nonce, is_edit FROM search_queue
		ORDER BY created_at DESC, link_id DESC LIMIT $1`, maxSegmentLinks)
	if err != nil || len(queued) == 0 {
		return err
	}
	positions := make([]Position, len(queued))
	for i, l := range queued {
		positions[i] = l.Position
	}
	segment, last, err := s.buildSegment(ctx, slices.Compact(positions), s.segmentSize)
	if err != nil {
		return err
	}
	queued = slices.DeleteFunc(queued, func(l queuedLink) bool { return l.Compare(last) < 0 })

	if err := s.markStale(ctx, queued); err != nil {
		return err
	}
	if err := s.noteDeletions(ctx, queued, segment); err != nil {
		return err
	}
	if err := s.publish(ctx, segment, func(transaction) error { return nil }); err != nil {
		return err
	}
	return s.removeFromQueue(ctx, queued)
}

// removeFromQueue deletes rows that are in order, newest first. After a failure the rest are indexed a second time,
// which does no harm.
func (s *SearchStore) removeFromQueue(ctx context.Context, queued []queuedLink) error {
	for batch := range slices.Chunk(queued, queueDeleteBatch) {
		nonces := make([]int64, len(batch))
		for i, l := range batch {
			nonces[i] = l.nonce
		}
		// Adding 0 keeps the planner from probing the index once for each nonce.
		w := &where{}
		w.bind(jsonArray(nonces))
		w.add(`nonce + 0 ` + s.dialect.inIntegerArray)
		w.addPosition(&s.dialect, `created_at`, `link_id`, `<=`, &batch[0].Position)
		w.addPosition(&s.dialect, `created_at`, `link_id`, `>=`, &batch[len(batch)-1].Position)
		if _, err := s.clicks.ExecContext(ctx, `DELETE FROM search_queue WHERE `+w.String(), w.args...); err != nil {
			return err
		}
	}
	return nil
}

// Backfill indexes the newest of the links that are older than the queue, as many as fit in a segment.
func (s *SearchStore) Backfill(ctx context.Context) error {
	return wrap("index older links", s.backfill(ctx))
}

func (s *SearchStore) backfill(ctx context.Context) error {
	below, err := readBackfill(ctx, s.reads)
	if err != nil || below == nil {
		return err
	}
	index, _ := indexFor(LinkFilter{Owners: auth.AllOwners()})
	w := chunk{indexRange: index, after: below}.where(&s.dialect)
	query := fmt.Sprintf(`SELECT %s, %s FROM %s WHERE %s ORDER BY %s LIMIT %d`,
		index.rank, index.id, index.table, w, descending.orderBy(index.rank, index.id), maxSegmentLinks)
	positions, err := collect(ctx, s.reads, scanPosition, query, w.args...)
	if err != nil {
		return err
	}
	if len(positions) == 0 {
		_, err := s.clicks.ExecContext(ctx, `DELETE FROM search_backfill`)
		return err
	}

	segment, last, err := s.buildSegment(ctx, positions, s.segmentSize)
	if err != nil {
		return err
	}
	return s.publish(ctx, segment, func(tx transaction) error {
		_, err := tx.ExecContext(ctx, `UPDATE search_backfill SET created_at = $1, link_id = $2`, last.Rank, last.ID)
		return err
	})
}

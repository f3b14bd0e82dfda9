package sqldb

import (
	"context"
	"time"

	"atajo/internal/core/errs"
)

// Anybody can make a report, so their number is bounded. A new report displaces another one, of the kind that has the
// most, so that a flood displaces its own reports first.

// ReportRetention is how long a report is kept after it was closed, and an unmatched one after it was made.
const ReportRetention = 90 * 24 * time.Hour

// reportBounds says how many reports of each kind are kept.
type reportBounds struct {
	openPerLink, open, unmatched, closed int
}

func defaultReportBounds() reportBounds {
	return reportBounds{openPerLink: 20, open: 5000, unmatched: 200, closed: 20_000}
}

// checkRoom refuses a report while the queue has twice its bound, which it reaches only if TrimQueue falls behind.
func (b reportBounds) checkRoom(ctx context.Context, tx transaction) error {
	open, err := countOpenReports(ctx, tx)
	if err == nil && open >= 2*b.open {
		return errs.RateLimited(time.Minute, "too many reports have come in; send this one again in a minute")
	}
	return err
}

// enforce deletes what exceeds the bounds of one link's open reports and of the unmatched ones, after a report has been
// added or changed. It keeps that report, and returns how many open ones it has deleted.
func (b reportBounds) enforce(ctx context.Context, tx transaction, reportID, linkID int64) (int64, error) {
	var ofLink, unmatched int
	err := tx.QueryRowContext(ctx, `SELECT
		(SELECT count(*) FROM reports WHERE status = 'open' AND link_id = $1),
		(SELECT count(*) FROM reports WHERE status = 'unmatched')`, linkID).Scan(&ofLink, &unmatched)
	if err != nil {
		return 0, err
	}
	evict := func(count int, conditionAndOrder string, args ...any) error {
		if count <= 0 {
			return nil
		}
		_, err := tx.ExecContext(ctx, `
			DELETE FROM reports WHERE id IN (SELECT id FROM reports WHERE id <> $1 AND `+conditionAndOrder+` LIMIT $2)`,
			append([]any{reportID, count}, args...)...)
		return err
	}

	// A link keeps a report of each version, so reports of a harmless target cannot hide those of another.
	excess := max(ofLink-b.openPerLink, 0)
	err = evict(excess, `status = 'open' AND link_id = $3
		ORDER BY count(*) OVER (PARTITION BY link_version) DESC, id DESC`, linkID)
	if err != nil {
		return 0, err
	}
	return int64(excess), evict(unmatched-b.unmatched, `status = 'unmatched' ORDER BY id`)
}

// TrimQueue deletes the open reports that exceed the queue's bound. It sorts the whole queue, so no request may wait
// for it: the time would tell that a reported link exists.
//
// No version of a link loses its only report while another has two. After that, the owner or anonymous maker with the
// most reports loses one. Among equals the oldest goes, so a queue that has been filled still takes new reports.
func (s *ReportStore) TrimQueue(ctx context.Context) error {
	open, err := s.CountOpen(ctx)
	if err != nil || open <= s.bounds.open {
		return err
	}
	// The query picks the reports after those to keep, so nodes that trim at the same time pick the same ones.
	ids, err := collect(ctx, s.reads, scanValue[int64], `
		SELECT id FROM (
			SELECT r.id, r.owner_id, COALESCE(k.maker, '') AS maker,
				row_number() OVER (PARTITION BY r.link_id, r.link_version ORDER BY r.id DESC) AS nth
			FROM reports r LEFT JOIN link_makers k ON k.link_id = r.link_id WHERE r.status = 'open'
		) queue
		ORDER BY nth, row_number() OVER (PARTITION BY owner_id, maker, nth ORDER BY id DESC), id DESC
		LIMIT $1 OFFSET $2`, open, s.bounds.open)
	if err != nil {
		return wrap("trim reports", err)
	}
	var deleted int64
	err = s.change(ctx, func(tx transaction) (err error) {
		deleted, err = rowsAffected(ctx, tx,
			`DELETE FROM reports WHERE id `+s.dialect.inIntegerArray+` AND status = 'open'`, jsonArray(ids))
		return err
	})
	if err != nil {
		return wrap("trim reports", err)
	}
	s.evicted.Add(deleted)
	s.eraser.request()
	return nil
}

// Evicted returns how many open reports this process has deleted to keep a bound.
func (s *ReportStore) Evicted() int64 { return s.evicted.Load() }

// Prune deletes the closed and unmatched reports that are older than ReportRetention, and the oldest closed ones beyond
// their bound. It writes only if there is something to delete.
func (s *ReportStore) Prune(ctx context.Context) error {
	for {
		ids, err := collect(ctx, s.reads, scanValue[int64], `
			SELECT id FROM reports
			WHERE status <> 'open' AND COALESCE(closed_at, created_at) < `+s.dialect.nowMillis+` - $1
			UNION SELECT id FROM (
				SELECT id FROM reports WHERE closed_at IS NOT NULL ORDER BY closed_at DESC, id DESC LIMIT $2 OFFSET $3
			) excess LIMIT $2`,
			ReportRetention.Milliseconds(), maxPruneRows, s.bounds.closed)
		if err != nil || len(ids) == 0 {
			return wrap("prune reports", err)
		}
		deleted, err := rowsAffected(withShortBusyTimeout(ctx), s.clicks, `
			DELETE FROM reports WHERE id IN (
				SELECT id FROM reports
				WHERE id `+s.dialect.inIntegerArray+` AND status <> 'open'`+s.dialect.skipLocked+`)`,
			jsonArray(ids))
		s.eraser.request()
		if err != nil || deleted < maxPruneRows {
			return wrap("prune reports", err)
		}
	}
}

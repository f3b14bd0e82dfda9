package sqldb

import (
	"context"
	"time"
)

// Anybody can make a report, so their number is bounded. A new report is never refused. Instead another one goes, of
// the kind that has the most, so that a flood displaces only its own reports.

// ReportRetention is how long a report is kept after it was closed, and an unmatched one after it was made.
const ReportRetention = 90 * 24 * time.Hour

// reportBounds says how many reports of each kind are kept.
type reportBounds struct {
	openPerLink, open, unmatched, closed int
}

func defaultReportBounds() reportBounds {
	return reportBounds{openPerLink: 20, open: 5000, unmatched: 200, closed: 20_000}
}

// enforce deletes the open and unmatched reports that exceed the bounds, after a report about a link has been added or
// changed. It keeps that report.
func (b reportBounds) enforce(ctx context.Context, tx transaction, reportID, linkID int64) error {
	var ofLink, open, unmatched int
	err := tx.QueryRowContext(ctx, `SELECT
		(SELECT count(*) FROM reports WHERE status = 'open' AND link_id = $1),
		(SELECT count(*) FROM reports WHERE status = 'open'),
		(SELECT count(*) FROM reports WHERE status = 'unmatched')`, linkID).Scan(&ofLink, &open, &unmatched)
	if err != nil {
		return err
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
		return err
	}
	// No link loses its only report while another has two. After that, the owner with the most reports loses one.
	err = evict(open-excess-b.open, `status = 'open'
		ORDER BY count(*) OVER (PARTITION BY link_id) DESC, count(*) OVER (PARTITION BY owner_id) DESC, id DESC`)
	if err != nil {
		return err
	}
	return evict(unmatched-b.unmatched, `status = 'unmatched' ORDER BY id`)
}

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

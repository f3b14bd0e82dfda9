package dataset

import (
	"context"
	"errors"

	"atajo/internal/core/click"
	"atajo/internal/storage/sqldb"
)

// AddClicks records the batches as a server would, and rolls all their clicks up into hourly rows.
func (d *Database) AddClicks(ctx context.Context, batches []*click.Batch) error {
	return d.use(ctx, func(db *sqldb.DB) error {
		if _, err := db.Clicks.Record(ctx, batches); err != nil {
			return err
		}
		return rollUp(ctx, db)
	})
}

// RollUp rolls all recorded clicks up into hourly rows, which a server would spread over minutes.
func (d *Database) RollUp(ctx context.Context) error {
	return d.use(ctx, func(db *sqldb.DB) error { return rollUp(ctx, db) })
}

func rollUp(ctx context.Context, db *sqldb.DB) error {
	shards, err := db.Rollups.PendingShards(ctx)
	if err != nil {
		return err
	}
	for _, shard := range shards {
		for more := true; more; {
			more, err = db.Rollups.RollUp(ctx, shard)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// ClickSegments returns the segments of the click log, the oldest first.
func (d *Database) ClickSegments(ctx context.Context) (segments []sqldb.Segment, err error) {
	err = d.use(ctx, func(db *sqldb.DB) (err error) {
		segments, err = db.ClickLog.Segments(ctx)
		return err
	})
	return segments, err
}

// CopyTo copies a database on SQLite to an empty one on PostgreSQL.
func (d *Database) CopyTo(ctx context.Context, target *Database) error {
	return d.use(ctx, func(from *sqldb.DB) error {
		return target.use(ctx, func(to *sqldb.DB) error {
			return sqldb.Copy(ctx, from, to, func(sqldb.CopyProgress) {})
		})
	})
}

// use opens the database for one call of work.
func (d *Database) use(ctx context.Context, work func(*sqldb.DB) error) error {
	db, err := d.open(ctx)
	if err != nil {
		return err
	}
	err = work(db)
	return errors.Join(err, db.Close())
}

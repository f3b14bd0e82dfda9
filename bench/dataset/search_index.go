package dataset

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// indexLinks builds the search index for the links that Grow has added, with the calls that a server makes.
func (d *Database) indexLinks(ctx context.Context) (err error) {
	db, err := d.open(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()

	start := time.Now()
	for {
		backlog, err := db.Search.Backlog(ctx, 1)
		if err != nil {
			return err
		}
		if backlog.Queued == 0 {
			break
		}
		if err := db.Search.IndexQueued(ctx); err != nil {
			return err
		}
	}
	d.IndexTime = time.Since(start)
	if d.isSQLite() {
		return nil
	}
	return vacuumSearchIndex(ctx, d.PostgresURL)
}

// vacuumSearchIndex does what PostgreSQL would otherwise start by itself during a measurement.
func vacuumSearchIndex(ctx context.Context, url string) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	_, vacuumErr := conn.Exec(ctx, `VACUUM (ANALYZE) search_queue, search_pages`)
	_, checkpointErr := conn.Exec(ctx, `CHECKPOINT`)
	return errors.Join(vacuumErr, checkpointErr, conn.Close(ctx))
}

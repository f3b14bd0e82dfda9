//go:build linux

package scenarios

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/internal/testutil/servers"
)

// scaleSampleSize is the number of the links that each size adds that are kept for visits. None is visited twice.
const scaleSampleSize = 2000

// startScalePostgres starts PostgreSQL on every core but the server core. Its buffers and its write-ahead log are sized
// as on a small production server, which also makes the database quicker to grow.
func (r *Runner) startScalePostgres(ctx context.Context) (*servers.PostgresServer, error) {
	cores := append([]int{r.LoadCore}, r.SpareCores...)
	var postgres *servers.PostgresServer
	err := harness.WithGoroutinePinned(cores, func() error {
		var err error
		postgres, err = servers.StartPostgres(ctx,
			"fsync=on", "shared_buffers=2GB", "max_wal_size=16GB", "checkpoint_timeout=1h", "wal_buffers=64MB")
		return err
	})
	return postgres, err
}

// newDatabaseOnEachEngine returns a database without links on SQLite, and one on the given PostgreSQL server.
func (r *Runner) newDatabaseOnEachEngine(ctx context.Context, postgresURL string) ([]*dataset.Database, error) {
	var databases []*dataset.Database
	for _, url := range []string{"", postgresURL} {
		db, err := r.NewDatabase(ctx, url)
		if err != nil {
			return nil, err
		}
		databases = append(databases, db)
	}
	return databases, nil
}

// growAll grows the databases to a size concurrently, and returns the time that each took.
func growAll(ctx context.Context, databases []*dataset.Database, size int) ([]time.Duration, error) {
	times := make([]time.Duration, len(databases))
	group, ctx := errgroup.WithContext(ctx)
	for i, db := range databases {
		group.Go(func() error {
			start := time.Now()
			err := db.Grow(ctx, size, scaleSampleSize)
			times[i] = time.Since(start)
			return err
		})
	}
	err := group.Wait()
	return times, err
}

// measureOnEachEngine grows a new database on each engine to a size, and then measures one after the other.
func (r *Runner) measureOnEachEngine(
	ctx context.Context, size int, measure func(context.Context, *dataset.Database) error,
) error {
	postgres, err := r.startScalePostgres(ctx)
	if err != nil {
		return err
	}
	defer postgres.Close()

	databases, err := r.newDatabaseOnEachEngine(ctx, postgres.URL)
	if err != nil {
		return err
	}
	if _, err := growAll(ctx, databases, size); err != nil {
		return err
	}
	for _, db := range databases {
		if err := measure(ctx, db); err != nil {
			return fmt.Errorf("%s: %w", db.Engine(), err)
		}
	}
	return nil
}

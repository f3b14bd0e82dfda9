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

// MinSizeStep is the fewest links that each of Config.Sizes must add, so that every list that is measured fills a page.
const MinSizeStep = 10_000

// scaleSampleSize is the number of the links that each size adds that are kept for visits. None is visited twice.
const scaleSampleSize = 2000

// cost is one measurement at one size of a database.
type cost struct {
	label string
	value float64
	// bounded is true for a cost that must stay within maxGrowthRatio from one size to the next.
	bounded bool
	// indexed is true for the time of a search, or of a page by clicks, which have targets of their own.
	indexed bool
	// timedOut is true for a scan that ended at the server's deadline. Its value is then not shown or compared.
	timedOut bool
}

// timedOutText stands in the report for the value of a cost that has timed out.
const timedOutText = "deadline"

// runScale grows one database on each engine through the sizes. At each size, it starts a new server and times its
// requests one at a time.
func runScale(ctx context.Context, r *Runner) error {
	postgres, err := r.startScalePostgres(ctx)
	if err != nil {
		return err
	}
	defer postgres.Close()

	databases, err := r.newDatabaseOnEachEngine(ctx, postgres.URL)
	if err != nil {
		return err
	}

	// costs[i][j] holds the costs of databases[i] at the j-th size. The tables are printed in a deferred call, so that
	// a run which ends early still shows the sizes that it has measured.
	costs := make([][][]cost, len(databases))
	defer func() {
		for i, db := range databases {
			if measured := len(costs[i]); measured > 0 {
				printGrowth(r.Report, db.Engine(), r.config.Sizes[:measured], costs[i])
				checkIndexedCosts(r.Report, db.Engine(), costs[i][0], costs[i][measured-1])
			}
		}
	}()

	for _, size := range r.config.Sizes {
		growTimes, err := growAll(ctx, databases, size)
		if err != nil {
			return fmt.Errorf("grow to %d links: %w", size, err)
		}
		for i, db := range databases {
			start := time.Now()
			costsAtSize, err := r.measureCosts(ctx, db)
			if err != nil {
				return fmt.Errorf("%s with %d links: %w", db.Engine(), size, err)
			}
			costs[i] = append(costs[i], costsAtSize)
			r.Report.Printf("  %s grew to %d links in %.0f s (%.0f s for the index), and was measured in %.0f s.",
				db.Engine(), size, growTimes[i].Seconds(), db.IndexTime.Seconds(), time.Since(start).Seconds())
		}
	}
	return nil
}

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

// printGrowth prints an engine's costs at each size with their ratios to the size before, and checks the worst ratio of
// each bounded cost. Every element of costsBySize must list the same costs in the same order.
func printGrowth(report *harness.Report, engine string, sizes []int, costsBySize [][]cost) {
	var header []any
	for i, size := range sizes {
		header = append(header, fmt.Sprint(size))
		if i > 0 {
			header = append(header, "ratio")
		}
	}
	report.BlankLine()
	report.Row(engine+", links", "%s", header...)

	rows := costsBySize[0]
	worstRatios := make([]float64, len(rows))
	for i, row := range rows {
		cells, worstRatio := growthCells(costsBySize, i)
		report.Row(row.label, "%s", cells...)
		worstRatios[i] = worstRatio
	}

	report.Printf("\n  The worst ratios:")
	for i, row := range rows {
		if row.bounded && len(sizes) > 1 {
			report.CheckAtMost(engine+": "+row.label, worstRatios[i], maxGrowthRatio)
		}
	}
}

// growthCells returns the table cells for one cost: its value at each size, and after each value but the first, its
// ratio to the value before. It also returns the highest of those ratios.
func growthCells(costsBySize [][]cost, costIndex int) (cells []any, worstRatio float64) {
	for i, costs := range costsBySize {
		current := costs[costIndex]
		if current.timedOut {
			cells = append(cells, timedOutText)
		} else {
			cells = append(cells, fmt.Sprintf("%.2f", current.value))
		}
		if i == 0 {
			continue
		}

		previous := costsBySize[i-1][costIndex]
		if current.timedOut || previous.timedOut {
			cells = append(cells, "")
			continue
		}
		ratio := current.value / previous.value
		cells = append(cells, fmt.Sprintf("%.2f", ratio))
		worstRatio = max(worstRatio, ratio)
	}
	return cells, worstRatio
}

//go:build linux

package scenarios

import (
	"context"
	"fmt"
	"time"

	"atajo/bench/harness"
)

// MinSizeStep is the fewest links that each of Config.Sizes must add, so that every list that is measured fills a page.
const MinSizeStep = 10_000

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

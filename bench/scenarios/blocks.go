//go:build linux

package scenarios

import (
	"context"
	"fmt"
	"slices"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// MinBlockEntries is the least Config.BlockEntries.
const MinBlockEntries = 1000

const (
	// refreshedEntries is the number of entries that a refresh of the list replaces.
	refreshedEntries = 100
	blocksPerRound   = 10
)

// listCosts is what loading a blocklist cost an installation.
type listCosts struct {
	loadSeconds    float64
	refreshSeconds float64
	addedMiB       []float64 // for each node, right after the load
	singleBlocks   load.Latencies
}

// runBlocks measures what a long blocklist costs, on SQLite and on two nodes that share PostgreSQL.
func runBlocks(ctx context.Context, r *Runner) error {
	services, err := r.SharedServices(ctx)
	if err != nil {
		return err
	}
	if err := r.measureBlocks(ctx, "SQLite", ""); err != nil {
		return fmt.Errorf("on SQLite: %w", err)
	}
	if err := r.measureBlocks(ctx, "PostgreSQL", services.Postgres.URL); err != nil {
		return fmt.Errorf("on PostgreSQL: %w", err)
	}
	return nil
}

// measureBlocks starts two installations with the same links, gives one of them the list, and compares them.
func (r *Runner) measureBlocks(ctx context.Context, engine, postgresURL string) error {
	generator := dataset.NewBlockGenerator(r.NewRand())
	links := generator.Links(max(1, r.config.Links/2))
	r.Report.BlankLine()
	r.Report.Printf("  %s, with %d entries and %d links.", engine, r.config.BlockEntries, len(links))

	tenthSeconds, err := r.timeLoadAlone(ctx, postgresURL, generator.Entries(r.config.BlockEntries/10))
	if err != nil {
		return err
	}
	plain, plainSide, err := r.startBlocksSide(ctx, "no list", postgresURL, links)
	if err != nil {
		return err
	}
	defer plain.kill()
	listed, listedSide, err := r.startBlocksSide(ctx, "list", postgresURL, links)
	if err != nil {
		return err
	}
	defer listed.kill()

	costs, err := r.measureList(ctx, listed, generator)
	if err != nil {
		return err
	}
	results, err := r.Compare(r.shortTurn(3), listedSide, plainSide)
	if err != nil {
		return err
	}
	withList := results[0]
	withoutList := results[1]
	plainMiB, err := plain.residentMiB(nil)
	if err != nil {
		return err
	}
	addedUnderLoadMiB, err := listed.residentMiB(plainMiB)
	if err != nil {
		return err
	}

	report := r.Report
	report.Header("list", "no list")
	printRedirectRows(report, withList, withoutList)
	report.Row("rate with the list, going by CPU", "%.2f", medianRatio(harness.Sample.CPUMicros, withoutList, withList))
	report.Row("load of a tenth, s", "%.2f", tenthSeconds)
	report.Row(fmt.Sprintf("refresh of %d entries, s", refreshedEntries), "%.2f", costs.refreshSeconds)
	report.Row("one more block, median, ms", "%.1f", costs.singleBlocks.PercentileMillis(50))
	report.BlankLine()
	report.CheckUnder(engine+": load, s", costs.loadSeconds, maxListLoadSeconds)
	report.CheckAtMost(engine+": load against a tenth's", costs.loadSeconds/tenthSeconds, maxListGrowthRatio)
	report.CheckUnder(engine+": refresh, s", costs.refreshSeconds, maxListLoadSeconds)
	for i, added := range costs.addedMiB {
		report.CheckUnder(fmt.Sprintf("%s: MiB added to node %d", engine, i+1), added, maxListMiB)
	}
	report.CheckUnder(engine+": MiB added, under load", addedUnderLoadMiB[0], maxListMiB)
	report.CheckUnder(engine+": slowest block, ms", costs.singleBlocks.PercentileMillis(100), maxBlockMillis)
	report.CheckAtLeast(engine+": rate with the list",
		medianRatio(harness.Sample.Rate, withList, withoutList), minListedRedirectRatio)
	report.CheckNoFailures(engine+"'s", withList, withoutList)
	return nil
}

// timeLoadAlone returns the seconds that a list takes to load into an installation of its own.
func (r *Runner) timeLoadAlone(ctx context.Context, postgresURL string, entries []dataset.BlockEntry) (float64, error) {
	in, err := r.startInstallation(ctx, postgresURL)
	if err != nil {
		return 0, err
	}
	defer in.kill()
	return in.timeLoad(ctx, entries)
}

// startBlocksSide starts an installation with the links, and returns it with a side that visits them on its first node.
// All links are equally popular, so that the CPU's cache cannot hold the few parts of the list that their targets need.
func (r *Runner) startBlocksSide(
	ctx context.Context, name, postgresURL string, links []dataset.Link,
) (installation, harness.Side, error) {
	in, err := r.startInstallation(ctx, postgresURL)
	if err != nil {
		return nil, harness.Side{}, err
	}
	created, err := in.addLinks(ctx, links)
	if err != nil {
		return nil, harness.Side{}, err
	}
	for _, node := range in {
		if err := r.Settle(ctx, node); err != nil {
			return nil, harness.Side{}, err
		}
	}
	order := load.Uniform(r.NewRand(), len(created), clusterVisitCount)
	script, err := r.NewWrkScript(load.SingleVisitorVisits(in[0].Host, created, order))
	return in, r.nodeSide(ctx, name, in[0], script), err
}

// measureList loads the list, refreshes it, and then adds single blocks.
func (r *Runner) measureList(
	ctx context.Context, in installation, generator *dataset.BlockGenerator,
) (costs listCosts, err error) {
	entries := generator.Entries(r.config.BlockEntries)
	before, err := in.residentMiB(nil)
	if err != nil {
		return costs, err
	}
	costs.loadSeconds, err = in.timeLoad(ctx, entries)
	if err != nil {
		return costs, err
	}
	costs.addedMiB, err = in.residentMiB(before)
	if err != nil {
		return costs, err
	}

	refreshed := slices.Concat(entries[refreshedEntries:], generator.Entries(refreshedEntries))
	costs.refreshSeconds, err = in.timeLoad(ctx, refreshed)
	if err != nil {
		return costs, err
	}
	costs.singleBlocks, err = r.timeBlocks(ctx, in, generator.Entries(r.Rounds*blocksPerRound))
	return costs, err
}

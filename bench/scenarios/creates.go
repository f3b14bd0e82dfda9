//go:build linux

package scenarios

import (
	"context"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// distinctCreates is the number of different URLs in a load of creates. The load repeats them as often as it needs to.
const distinctCreates = 10_000

// runCreates compares the rate of POST /api/links with the rate of single-row SQLite commits, which is the most that a
// server could reach without group commit. Both databases begin empty.
func runCreates(ctx context.Context, r *Runner) error {
	links := r.linksToCreate()
	baseline, err := r.openCommitBaseline(ctx, links)
	if err != nil {
		return err
	}
	defer baseline.close()

	server, err := r.StartAtajo(ctx)
	if err != nil {
		return err
	}
	defer server.Kill()
	creates, err := r.createScript(server, links)
	if err != nil {
		return err
	}
	if err := server.Freeze(); err != nil {
		return err
	}

	runAtajo := func(turn harness.Turn) (harness.Sample, error) {
		return r.RunWrk(ctx, &server.Server, creates, turn)
	}
	runSQLite := func(turn harness.Turn) (harness.Sample, error) {
		return baseline.run(ctx, r.ServerCore, turn.Length)
	}
	results, err := r.Compare(r.shortTurn(2),
		harness.Side{Name: "Atajo", Run: runAtajo},
		harness.Side{Name: "SQLite", Run: runSQLite},
	)
	if err != nil {
		return err
	}
	atajo := results[0]
	bare := results[1]

	if err := server.Thaw(); err != nil {
		return err
	}
	stored, _, err := server.CountStored(ctx)
	if err != nil {
		return err
	}

	report := r.Report
	report.Header("Atajo", "bare SQLite")
	report.Medians("durable rows a second", "%.0f", harness.Sample.Rate, atajo, bare)
	printCostRows(report, atajo)
	report.BlankLine()
	report.CheckAtLeast("rate against bare commits", medianRatio(harness.Sample.Rate, atajo, bare), minCreateRatio)
	report.CheckAtLeast("creates a second", atajo.Median(harness.Sample.Rate), peakCreateRate)
	report.CheckNoFailures("Atajo's", atajo)
	report.CheckBetween("links stored", stored, server.Answered, server.Answered+server.Abandoned)
	return nil
}

// linksToCreate returns the links for a load of creates. They are the same on every call.
func (r *Runner) linksToCreate() []dataset.Link {
	return dataset.RandomLinks(r.NewRand(), distinctCreates)
}

// createRequests returns API requests that create the links on the server.
func (r *Runner) createRequests(atajo *harness.Atajo, links []dataset.Link) (load.Column, error) {
	return load.Creates(r.NewRand(), atajo.Host, atajo.APIKey, links)
}

// createScript returns a wrk script that creates the links on the server.
func (r *Runner) createScript(atajo *harness.Atajo, links []dataset.Link) (load.WrkScript, error) {
	requests, err := r.createRequests(atajo, links)
	if err != nil {
		return load.WrkScript{}, err
	}
	return r.NewWrkScript(requests)
}

// createsSide returns a side that creates links on the server, which it freezes.
func (r *Runner) createsSide(ctx context.Context, name string, server *harness.Atajo) (harness.Side, error) {
	script, err := r.createScript(server, r.linksToCreate())
	if err != nil {
		return harness.Side{}, err
	}
	run := func(turn harness.Turn) (harness.Sample, error) { return r.RunWrk(ctx, &server.Server, script, turn) }
	return harness.Side{Name: name, Run: run}, server.Freeze()
}

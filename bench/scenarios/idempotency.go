//go:build linux

package scenarios

import (
	"context"
	"fmt"

	"atajo/bench/harness"
	"atajo/bench/load"
)

// keysPerSecond is how many idempotency keys are prepared for each second of a turn. It is more than a server can use.
const keysPerSecond = 100_000

// runIdempotency compares creates that each have a new Idempotency-Key with creates that have none. Each side has a
// server and an empty database of its own.
func runIdempotency(ctx context.Context, r *Runner) error {
	if err := r.compareKeyedCreates(ctx, "SQLite", false); err != nil {
		return fmt.Errorf("on SQLite: %w", err)
	}
	if err := r.compareKeyedCreates(ctx, "PostgreSQL", true); err != nil {
		return fmt.Errorf("on PostgreSQL: %w", err)
	}
	return nil
}

func (r *Runner) compareKeyedCreates(ctx context.Context, engine string, onPostgres bool) error {
	keyed, err := r.startForComparison(ctx, "keyed", onPostgres)
	if err != nil {
		return err
	}
	defer keyed.Kill()
	keyedSide, err := r.keyedCreatesSide(ctx, keyed)
	if err != nil {
		return err
	}
	plain, err := r.startForComparison(ctx, "plain", onPostgres)
	if err != nil {
		return err
	}
	defer plain.Kill()
	plainSide, err := r.createsSide(ctx, "no key", plain)
	if err != nil {
		return err
	}

	results, err := r.Compare(r.shortTurn(2), keyedSide, plainSide)
	if err != nil {
		return err
	}
	if err := keyed.Thaw(); err != nil {
		return err
	}
	stored, _, err := keyed.CountStored(ctx)
	if err != nil {
		return err
	}

	report := r.Report
	report.Header("with a key", "no key")
	report.Medians("creates a second on "+engine, "%.0f", harness.Sample.Rate, results...)
	printCostRows(report, results...)
	report.CheckAtLeast("rate with a key on "+engine,
		medianRatio(harness.Sample.Rate, results[0], results[1]), minKeyedCreateRatio)
	report.CheckNoFailures("both servers'", results...)
	// A key that was sent twice would get an answer and store no link.
	report.CheckBetween("links stored with a key", stored, keyed.Answered, keyed.Answered+keyed.Abandoned)
	report.BlankLine()
	return nil
}

// keyedCreatesSide returns a side that creates links with keys that are new in each turn. It freezes the server.
func (r *Runner) keyedCreatesSide(ctx context.Context, server *harness.Atajo) (harness.Side, error) {
	requests, err := r.createRequests(server, r.linksToCreate())
	if err != nil {
		return harness.Side{}, err
	}
	run := func(turn harness.Turn) (harness.Sample, error) {
		count := keysPerSecond * int(turn.Length.Seconds())
		script, err := r.NewWrkScript(load.WithIdempotencyKeys(requests, count)...)
		if err != nil {
			return harness.Sample{}, err
		}
		return r.RunWrk(ctx, &server.Server, script, turn)
	}
	return harness.Side{Name: "with a key", Run: run}, server.Freeze()
}

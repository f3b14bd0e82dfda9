//go:build linux

package scenarios

import (
	"context"
	"fmt"

	"atajo/bench/harness"
)

// runEarlier compares this program with Config.Release, to show what the work between the two has cost. Each comparison
// gives both programs a new database.
func runEarlier(ctx context.Context, r *Runner) error {
	creates := func(name string, server *harness.Atajo) (harness.Side, error) {
		return r.createsSide(ctx, name, server)
	}
	redirects := func(name string, server *harness.Atajo) (harness.Side, error) {
		return r.mixedSide(ctx, name, server, false)
	}
	for _, comparison := range []earlierComparison{
		{label: "redirects", minRatio: minEarlierRedirectRatio, newSide: redirects},
		{label: "creates on SQLite", minRatio: minEarlierCreateRatio, newSide: creates},
		{label: "creates on PostgreSQL", minRatio: minEarlierCreateRatio, newSide: creates, onPostgres: true},
	} {
		if err := r.compareWithEarlier(ctx, comparison); err != nil {
			return fmt.Errorf("%s: %w", comparison.label, err)
		}
	}
	return nil
}

// earlierComparison is one load that both programs get.
type earlierComparison struct {
	label      string
	minRatio   float64
	onPostgres bool
	// newSide prepares a server that has just started, and freezes it.
	newSide func(name string, server *harness.Atajo) (harness.Side, error)
}

func (r *Runner) compareWithEarlier(ctx context.Context, c earlierComparison) error {
	var sides []harness.Side
	for _, name := range []string{"this", "earlier"} {
		server, err := r.startForComparison(ctx, name, c.onPostgres)
		if err != nil {
			return err
		}
		defer server.Kill()
		side, err := c.newSide(name, server)
		if err != nil {
			return err
		}
		sides = append(sides, side)
	}
	results, err := r.Compare(r.shortTurn(2), sides...)
	if err != nil {
		return err
	}

	report := r.Report
	report.Header("this", "earlier")
	report.Medians(c.label+" a second", "%.0f", harness.Sample.Rate, results...)
	printCostRows(report, results...)
	report.CheckAtLeast(c.label+" against the earlier",
		medianRatio(harness.Sample.Rate, results[0], results[1]), c.minRatio)
	report.CheckNoFailures("both servers'", results...)
	report.BlankLine()
	return nil
}

// startForComparison starts a server on an empty database. The one named "earlier" runs Config.Release.
func (r *Runner) startForComparison(ctx context.Context, name string, onPostgres bool) (*harness.Atajo, error) {
	flags := []string{harness.TrustLoopbackFlag}
	if onPostgres {
		services, err := r.SharedServices(ctx)
		if err != nil {
			return nil, err
		}
		databaseURL, err := createDatabase(ctx, services.Postgres.URL, name)
		if err != nil {
			return nil, err
		}
		flags = append(flags, "--database", databaseURL, "--base-url", "http://"+harness.SharedHost)
	}
	if name == "earlier" {
		return r.StartBinary(ctx, r.config.Release, flags...)
	}
	return r.StartAtajo(ctx, flags...)
}

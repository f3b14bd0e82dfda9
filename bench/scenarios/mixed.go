//go:build linux

package scenarios

import (
	"context"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// apiCallInterval is the number of requests in the mixed load of which one is an API call.
const apiCallInterval = 200

// runMixed measures the load of runKeepAlive with API calls on the same connections, as a reverse proxy would send
// them. The baseline is Config.Release under the same load, or without that, the same program under visits alone. Both
// sides get a new server, so that their databases are alike.
func runMixed(ctx context.Context, r *Runner) error {
	atajo, err := r.StartAtajo(ctx, harness.TrustLoopbackFlag)
	if err != nil {
		return err
	}
	defer atajo.Kill()
	atajoSide, err := r.mixedSide(ctx, "Atajo", atajo, true)
	if err != nil {
		return err
	}

	hasRelease := r.config.Release != ""
	baselineName := "visits only"
	baselineBinary := r.Binary
	if hasRelease {
		baselineName = "release"
		baselineBinary = r.config.Release
	}
	baseline, err := r.StartBinary(ctx, baselineBinary, harness.TrustLoopbackFlag)
	if err != nil {
		return err
	}
	defer baseline.Kill()
	baselineSide, err := r.mixedSide(ctx, baselineName, baseline, hasRelease)
	if err != nil {
		return err
	}

	report := r.Report
	report.Printf("  One request in %d is GET /api/me.", apiCallInterval)
	results, err := r.Compare(r.config.TurnLength, atajoSide, baselineSide)
	if err != nil {
		return err
	}
	clicks, err := harness.AuditFrozen(ctx, harness.ClickAudit{}, atajo)
	if err != nil {
		return err
	}

	report.Header("Atajo", baselineName)
	report.Medians("requests a second", "%.0f", harness.Sample.Rate, results...)
	printCostRows(report, results...)
	report.BlankLine()
	ratio := medianRatio(harness.Sample.Rate, results[0], results[1])
	if hasRelease {
		report.CheckAtLeast("rate against the release's", ratio, minMixedRatio)
	} else {
		report.Row("rate against that of visits only", "%.2f", ratio)
	}
	report.CheckNoFailures("both servers'", results...)
	clicks.Check(report)
	return nil
}

// mixedSide creates links on a new server, warms its cache and freezes it. It returns a side that sends the server
// keep-alive visits, with or without API calls among them.
func (r *Runner) mixedSide(
	ctx context.Context, name string, server *harness.Atajo, withCalls bool,
) (harness.Side, error) {
	links, err := server.CreateLinks(ctx, dataset.RandomLinks(r.NewRand(), r.config.Links))
	if err != nil {
		return harness.Side{}, err
	}
	if err := server.VerifyRedirects(ctx, server.Host, links); err != nil {
		return harness.Side{}, err
	}
	requests := r.keepAliveVisits(server.Host, links, load.Zipf)
	if withCalls {
		load.InsertAPICalls(requests, apiCallInterval, server.Host, server.APIKey)
	}
	script, err := r.NewWrkScript(requests...)
	if err != nil {
		return harness.Side{}, err
	}

	run := func(turn harness.Turn) (harness.Sample, error) {
		sample, err := r.RunWrk(ctx, &server.Server, script, turn)
		if withCalls {
			discountAPICalls(&server.Server, sample.Responses+int64(r.Connections))
		}
		return sample, err
	}
	return harness.Side{Name: name, Run: run}, server.Freeze()
}

// discountAPICalls takes a turn's API calls, which make no clicks, out of the clients' count of the server's answers.
// sent is the most requests that the turn can have sent. The number of calls among them is known to within one, since
// it depends on where in the sequence the turn began.
func discountAPICalls(server *harness.Server, sent int64) {
	mostCalls := sent/apiCallInterval + 1
	server.Answered -= mostCalls
	server.Abandoned++
}

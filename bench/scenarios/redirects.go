//go:build linux

package scenarios

import (
	"context"
	"errors"

	"atajo/bench/harness"
	"atajo/bench/load"
)

// saturatedPercent is the use of its core from which a server, rather than wrk, is taken to be the bottleneck.
const saturatedPercent = 90

// runKeepAlive compares the highest rates of redirects of Atajo and nginx over keep-alive connections. It also measures
// how long a click takes to show in the statistics under that load.
func runKeepAlive(ctx context.Context, r *Runner) error {
	s, err := r.sharedSite(ctx)
	if err != nil {
		return err
	}
	visits, err := r.zipfScript(s.atajo.Host, s.links, load.KeepAlive)
	if err != nil {
		return err
	}
	probe := &clickProbe{atajo: s.atajo, link: s.probeLink}
	runAtajo := func(turn harness.Turn) (harness.Sample, error) {
		return r.runWrkWithProbe(ctx, probe, visits, turn)
	}
	atajo, nginx, err := r.compareRedirects(ctx, s, runAtajo, r.nginxWrkSide(ctx, s.nginx, visits))
	if err != nil {
		return err
	}
	r.Report.CheckAtLeast("rate against nginx's", medianRatio(harness.Sample.Rate, atajo, nginx), minKeepAliveRatio)
	r.Report.CheckUnder("p99, ms", atajo.Median(harness.Sample.P99Millis), maxKeepAliveP99Millis)
	probe.check(r.Report)
	return nil
}

// runReconnect compares the highest rates of redirects of Atajo and nginx with a new connection for each request.
//
// Each request asks the server to close the connection. That leaves the TIME_WAIT state on the server's end, where it
// does not use up wrk's ephemeral ports.
func runReconnect(ctx context.Context, r *Runner) error {
	s, err := r.sharedSite(ctx)
	if err != nil {
		return err
	}
	visits, err := r.zipfScript(s.atajo.Host, s.links, load.CloseConnection)
	if err != nil {
		return err
	}
	runAtajo := func(turn harness.Turn) (harness.Sample, error) {
		return r.RunWrk(ctx, &s.atajo.Server, visits, turn)
	}
	// wrk saturates its own core under this load, so the rates and nginx's latency say more about wrk than about the
	// servers or the machine.
	nginxTurns := r.nginxWrkSide(ctx, s.nginx, visits)
	nginxTurns.IsNoisy = nil
	atajo, nginx, err := r.compareRedirects(ctx, s, runAtajo, nginxTurns)
	if err != nil {
		return err
	}
	ratioByCPU := medianRatio(harness.Sample.CPUMicros, nginx, atajo)
	r.Report.CheckAtLeast("rate against nginx's, going by CPU", ratioByCPU, minReconnectRatio)
	r.Report.CheckUnder("p99, ms", atajo.Median(harness.Sample.P99Millis), maxP99Millis)
	return nil
}

// compareRedirects alternates runAtajo, which must send visits to the site's Atajo, with nginx's turns of the same
// visits. It prints the results, and checks everything but Atajo's rate and latency.
func (r *Runner) compareRedirects(
	ctx context.Context, s *site, runAtajo func(harness.Turn) (harness.Sample, error), nginxTurns harness.Side,
) (atajo, nginx harness.Series, err error) {
	results, err := r.Compare(r.config.TurnLength, harness.Side{Name: "Atajo", Run: runAtajo}, nginxTurns)
	if err != nil {
		return harness.Series{}, harness.Series{}, err
	}
	atajo = results[0]
	nginx = results[1]

	clicks, auditErr := harness.AuditFrozen(ctx, harness.ClickAudit{}, s.atajo)
	atajoMiB, atajoErr := s.atajo.PeakMiB()
	nginxMiB, nginxErr := s.nginx.PeakMiB()
	if err := errors.Join(auditErr, atajoErr, nginxErr); err != nil {
		return harness.Series{}, harness.Series{}, err
	}

	report := r.Report
	report.Header("Atajo", "nginx")
	printRedirectRows(report, atajo, nginx)
	report.Row("peak memory, MiB", "%.0f", atajoMiB, nginxMiB)
	printRatioByCPU(report, atajo, nginx)
	report.BlankLine()

	report.CheckNoFailures("Atajo's", atajo)
	report.CheckNoFailures("nginx's", nginx)
	clicks.Check(report)
	report.CheckUnder("peak memory, MiB", atajoMiB, maxMemoryMiB)
	return atajo, nginx, nil
}

// printRatioByCPU prints the ratio of rates that the servers' CPU times imply, and warns if wrk held nginx back.
func printRatioByCPU(report *harness.Report, atajo, nginx harness.Series) {
	report.Row("rate against nginx's, going by CPU", "%.2f", medianRatio(harness.Sample.CPUMicros, nginx, atajo))
	if nginx.Median(harness.Sample.ServerBusy) < saturatedPercent {
		report.Printf("  nginx had time to spare, so the ratio of rates flatters Atajo: go by CPU.")
	}
}

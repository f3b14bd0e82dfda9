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
	if err := r.compareRedirects(ctx, s, visits, runAtajo); err != nil {
		return err
	}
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
	return r.compareRedirects(ctx, s, visits, runAtajo)
}

// compareRedirects alternates runAtajo, which must send the visits to the site's Atajo, with turns of the same visits
// to nginx. It then checks Atajo against its targets.
func (r *Runner) compareRedirects(
	ctx context.Context, s *site, visits load.WrkScript, runAtajo func(harness.Turn) (harness.Sample, error),
) error {
	runNginx := func(turn harness.Turn) (harness.Sample, error) {
		sample, err := r.RunWrk(ctx, &s.nginx.Server, visits, turn)
		return sample, errors.Join(err, s.nginx.TruncateAccessLog())
	}
	results, err := r.Compare(r.config.TurnLength,
		harness.Side{Name: "Atajo", Run: runAtajo},
		harness.Side{Name: "nginx", Run: runNginx},
	)
	if err != nil {
		return err
	}
	atajo := results[0]
	nginx := results[1]

	clicks, err := harness.AuditFrozen(ctx, harness.ClickAudit{}, s.atajo)
	if err != nil {
		return err
	}
	atajoMiB, err := s.atajo.PeakMiB()
	if err != nil {
		return err
	}
	nginxMiB, err := s.nginx.PeakMiB()
	if err != nil {
		return err
	}

	report := r.Report
	report.Header("Atajo", "nginx")
	printRedirectRows(report, atajo, nginx)
	report.Row("peak memory, MiB", "%.0f", atajoMiB, nginxMiB)
	report.Row("rate against nginx's, going by CPU", "%.2f", medianRatio(harness.Sample.CPUMicros, nginx, atajo))
	if nginx.Median(harness.Sample.ServerBusy) < saturatedPercent {
		report.Printf("  nginx had time to spare, so the ratio of rates flatters Atajo: go by CPU.")
	}
	report.BlankLine()

	report.CheckAtLeast("rate against nginx's", medianRatio(harness.Sample.Rate, atajo, nginx), minRedirectRatio)
	report.CheckUnder("p99, ms", atajo.Median(harness.Sample.P99Millis), maxP99Millis)
	report.CheckUnder("peak memory, MiB", atajoMiB, maxMemoryMiB)
	report.CheckNoFailures("Atajo's", atajo)
	report.CheckNoFailures("nginx's", nginx)
	clicks.Check(report)
	return nil
}

//go:build linux

package scenarios

import (
	"context"

	"atajo/bench/harness"
	"atajo/bench/load"
)

// runPeak measures the latency of redirects at a fixed rate under a mixed load, with Zipf-distributed visits.
func runPeak(ctx context.Context, r *Runner) error {
	return r.compareUnderMixedLoad(ctx, load.Zipf)
}

// runViral is like runPeak, but every visit goes to the same link.
func runViral(ctx context.Context, r *Runner) error {
	return r.compareUnderMixedLoad(ctx, load.AlwaysFirst)
}

// compareUnderMixedLoad sends visits at a fixed rate to both servers of the site. Atajo also handles the background
// load, whereas nginx only redirects.
func (r *Runner) compareUnderMixedLoad(ctx context.Context, popularity load.Distribution) error {
	s, err := r.sharedSite(ctx)
	if err != nil {
		return err
	}
	visits := r.keepAliveVisits(s.atajo.Host, s.links, popularity)
	rate, err := r.baselineRate(ctx, s.nginx, visits)
	if err != nil {
		return err
	}

	if err := s.atajo.Thaw(); err != nil {
		return err
	}
	firstVisited := s.links[visits[0].Order[0]]
	background, err := r.newBackgroundLoad(ctx, s.atajo, firstVisited)
	if err != nil {
		return err
	}
	if err := s.atajo.Freeze(); err != nil {
		return err
	}

	toAtajo := func(stream load.Stream, turn harness.Turn) (harness.Sample, error) {
		return r.RunStream(ctx, &s.atajo.Server, stream, turn, background.createLinks, background.browseDashboard)
	}
	stream := r.visitStream(visits, rate)
	atajo, nginx, err := r.compareStreams(r.config.TurnLength, stream, toAtajo, r.streamToNginx(ctx, s.nginx))
	if err != nil {
		return err
	}
	clicks, err := harness.AuditFrozen(ctx, harness.ClickAudit{}, s.atajo)
	if err != nil {
		return err
	}

	printFixedRateTable(r.Report, rate, atajo, nginx)
	r.Report.CheckUnder("p99, ms", atajo.Median(harness.Sample.P99Millis), maxP99Millis)
	clicks.Check(r.Report)
	background.printResults(r.Report)
	return nil
}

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

	stream := r.visitStream(visits, peakRedirectRate)
	runAtajo := func(turn harness.Turn) (harness.Sample, error) {
		return r.RunStream(ctx, &s.atajo.Server, stream, turn, background.createLinks, background.browseDashboard)
	}
	if err := r.compareStreams(ctx, r.config.TurnLength, stream, s.nginx, runAtajo); err != nil {
		return err
	}
	clicks, err := harness.AuditFrozen(ctx, harness.ClickAudit{}, s.atajo)
	if err != nil {
		return err
	}
	clicks.Check(r.Report)
	background.printResults(r.Report)
	return nil
}

//go:build linux

package scenarios

import (
	"context"
	"fmt"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// sparseCachePercent is the percentage of the links that the cache holds in the sparse scenario.
const sparseCachePercent = 5

// coldSite is a fixture with the same links on a frozen nginx and in a SQLite database that no server has open, so that
// a server which is started on it has an empty cache.
type coldSite struct {
	db    *dataset.Database
	nginx *harness.Nginx
	// visits is a stream of visits to the links.
	visits load.Stream
}

// newColdSite sets up a coldSite. The caller must kill its nginx.
func (r *Runner) newColdSite(ctx context.Context, popularity load.Distribution, rate int) (*coldSite, error) {
	db, err := r.NewDatabase(ctx, "")
	if err != nil {
		return nil, err
	}
	// The sample is as large as the database, so it holds every link.
	if err := db.Grow(ctx, r.config.Links, r.config.Links); err != nil {
		return nil, err
	}
	nginx, err := r.StartNginx(ctx, db.Sample)
	if err != nil {
		return nil, err
	}
	visits := r.keepAliveVisits(harness.SharedHost, db.Sample, popularity)
	return &coldSite{db: db, nginx: nginx, visits: r.visitStream(visits, rate)}, nginx.Freeze()
}

// runCold measures the latency of redirects at a fixed rate right after a start. Each of Atajo's turns goes to a new
// process, from the moment that it is ready.
func runCold(ctx context.Context, r *Runner) error {
	s, err := r.newColdSite(ctx, load.Zipf, coldRedirectRate)
	if err != nil {
		return err
	}
	defer s.nginx.Kill()

	var clicks harness.ClickAudit
	runNewAtajo := func(turn harness.Turn) (harness.Sample, error) {
		server, err := r.StartAtajoOn(ctx, s.db)
		if err != nil {
			return harness.Sample{}, err
		}
		defer server.Kill()
		sample, err := r.RunStream(ctx, &server.Server, s.visits, turn)
		if err != nil {
			return harness.Sample{}, err
		}
		// A new process counts from zero, but the database also has the generated clicks and those of earlier turns.
		earlier := harness.ClickAudit{Stored: s.db.Clicks + clicks.Stored}
		audit, err := harness.AuditFrozen(ctx, earlier, server)
		clicks = clicks.Plus(audit)
		return sample, err
	}
	if err := r.compareStreams(ctx, r.shortTurn(2), s.visits, s.nginx, runNewAtajo); err != nil {
		return err
	}
	clicks.Check(r.Report)
	return nil
}

// runSparse measures the latency of uniform visits to many more links than the cache holds, so that nearly every visit
// reads the database.
func runSparse(ctx context.Context, r *Runner) error {
	s, err := r.newColdSite(ctx, load.Uniform, sparseRedirectRate)
	if err != nil {
		return err
	}
	defer s.nginx.Kill()

	cacheSize := cacheSizeFor(r.config.Links, sparseCachePercent)
	server, err := r.StartAtajoOn(ctx, s.db, "--cache-size", cacheSize)
	if err != nil {
		return err
	}
	defer server.Kill()
	r.Report.Printf("  --cache-size is %s, for %d links.", cacheSize, r.config.Links)

	runAtajo := func(turn harness.Turn) (harness.Sample, error) {
		return r.RunStream(ctx, &server.Server, s.visits, turn)
	}
	if err := r.compareStreams(ctx, r.shortTurn(2), s.visits, s.nginx, runAtajo); err != nil {
		return err
	}

	if err := server.Thaw(); err != nil {
		return err
	}
	clicks, err := harness.AuditClicks(ctx, harness.ClickAudit{Stored: s.db.Clicks}, server)
	if err != nil {
		return err
	}
	peakMiB, err := server.PeakMiB()
	if err != nil {
		return err
	}
	metrics, err := server.ReadMetrics(ctx, harness.MetricLocalLookups, harness.MetricDatabaseLookups)
	if err != nil {
		return err
	}
	hits := metrics[harness.MetricLocalLookups]
	misses := metrics[harness.MetricDatabaseLookups]

	r.Report.CheckUnder("peak memory, MiB", peakMiB, maxMemoryMiB)
	clicks.Check(r.Report)
	r.Report.Row("answered by the cache", "%.1f%%", 100*hits/(hits+misses))
	return nil
}

// cacheSizeFor returns a value for --cache-size that holds roughly the given percentage of the links. The reports show
// the share of lookups that the cache really answered.
func cacheSizeFor(links, percent int) string {
	const (
		bytesPerLink = 450 // roughly what a link takes in a server's cache
		minCacheKiB  = 64  // the smallest cache that a server accepts
	)
	return fmt.Sprintf("%dKiB", max(minCacheKiB, links*bytesPerLink*percent/100/1024))
}

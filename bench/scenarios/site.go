//go:build linux

package scenarios

import (
	"context"
	"errors"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// site is a fixture with the same links on a standalone Atajo and on nginx. Both servers are frozen between uses.
type site struct {
	atajo *harness.Atajo
	nginx *harness.Nginx
	links []dataset.Link
	// probeLink is an extra link for a clickProbe. It exists only on Atajo, and no load generator visits it.
	probeLink dataset.Link
}

// sharedSite returns the run's site, and sets it up on the first call.
func (r *Runner) sharedSite(ctx context.Context) (*site, error) {
	if r.site != nil {
		return r.site, nil
	}
	atajo, err := r.StartAtajo(ctx, harness.TrustLoopbackFlag)
	if err != nil {
		return nil, err
	}
	r.site, err = r.newSite(ctx, atajo, r.StartNginx)
	return r.site, err
}

// newSite creates links on a server that has just started, and starts an nginx that has them too. It visits every link
// once, so Atajo's cache is warm.
func (r *Runner) newSite(
	ctx context.Context, atajo *harness.Atajo, startNginx func(context.Context, []dataset.Link) (*harness.Nginx, error),
) (*site, error) {
	start := time.Now()
	created, err := atajo.CreateLinks(ctx, dataset.RandomLinks(r.NewRand(), r.config.Links+1))
	if err != nil {
		return nil, err
	}
	links := created[:r.config.Links]
	r.Report.Printf("  Created %d links in %.1f s.", len(links), time.Since(start).Seconds())

	nginx, err := startNginx(ctx, links)
	if err != nil {
		return nil, err
	}
	// Atajo goes first, so that it has stored the clicks of these visits by the time it is frozen.
	if err := atajo.VerifyRedirects(ctx, atajo.Host, links); err != nil {
		return nil, err
	}
	if err := nginx.VerifyRedirects(ctx, atajo.Host, links); err != nil {
		return nil, err
	}
	r.Report.Printf("  Each redirects to its target on both servers; the cache is now warm.")

	s := &site{atajo: atajo, nginx: nginx, links: links, probeLink: created[len(links)]}
	return s, errors.Join(atajo.Freeze(), nginx.Freeze())
}

// zipfScript returns a wrk script of varied visits to the links, whose popularity follows a Zipf distribution. Each
// visit has the given headers, followed by a browser's.
func (r *Runner) zipfScript(host string, links []dataset.Link, headers ...string) (load.WrkScript, error) {
	headers = append(headers, load.BrowserHeaders)
	return r.NewWrkScript(load.Visits(r.NewRand(), host, links, load.Zipf, headers...)...)
}

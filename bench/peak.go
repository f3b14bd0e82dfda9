//go:build linux

package main

import (
	"context"
	"errors"
	"math/rand/v2"
)

// peakRedirects is the rate, a second, that Atajo plans for.
const peakRedirects = 40_000

func peak(ctx context.Context, l *lab) error { return comparePeak(ctx, l, zipf) }

func viral(ctx context.Context, l *lab) error {
	return comparePeak(ctx, l, func(_ *rand.Rand, _, draws int) []int { return make([]int, draws) })
}

// comparePeak plays visits at a fixed rate to both servers of the site. Atajo has
// company meanwhile, and nginx has its core to itself.
func comparePeak(ctx context.Context, l *lab, pick popularity) error {
	s, err := l.sharedSite(ctx)
	if err != nil {
		return err
	}
	requests := l.audienceVisits(s.atajo.host, s.links, pick, keepAliveHeaders)
	rate, err := l.fixedRate(ctx, s.nginx, requests)
	if err := errors.Join(err, s.atajo.thaw()); err != nil {
		return err
	}
	others, err := l.newCompany(ctx, s.atajo, s.links[requests[0].order[0]])
	if err := errors.Join(err, s.atajo.freeze()); err != nil {
		return err
	}

	visits := l.visitsAt(rate, requests)
	results, err := l.alternate(l.turn,
		side{"Atajo", func(t turn) (sample, error) {
			return l.pace(ctx, &s.atajo.server, visits, t, others.create, others.browse)
		}},
		side{"nginx", func(t turn) (sample, error) { return l.paceNginx(ctx, s.nginx, visits, t) }},
	)
	if err != nil {
		return err
	}
	clicks, err := auditFrozen(ctx, clickAudit{}, s.atajo)
	if err != nil {
		return err
	}
	l.out.fixedRateRows(rate, results[0], results[1])
	l.out.under("p99, ms", results[0].median(sample.p99Millis), maxP99Millis)
	clicks.report(l.out)
	others.report(l.out)
	return nil
}

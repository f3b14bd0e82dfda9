//go:build linux

package main

import (
	"context"
	"errors"
)

// sparseCache is the percentage of the links that the cache holds under uniform visits.
const sparseCache = 5

// A shelf is links in a SQLite database that no server has open, and on nginx.
type shelf struct {
	*stock
	nginx    *nginx
	requests []column
	rate     int
}

func (l *lab) newShelf(ctx context.Context, pick popularity) (s *shelf, err error) {
	s = &shelf{}
	if s.stock, err = l.newStock(ctx, ""); err != nil {
		return nil, err
	}
	if err := s.grow(ctx, l.links, l.links); err != nil {
		return nil, err
	}
	if s.nginx, err = l.startNginx(ctx, s.sample); err != nil {
		return nil, err
	}
	s.requests = l.audienceVisits(clusterHost, s.sample, pick, keepAliveHeaders)
	s.rate, err = l.fixedRate(ctx, s.nginx, s.requests)
	return s, errors.Join(err, s.nginx.freeze())
}

// compare gives each of Atajo's turns to play, and nginx the same visits.
func (s *shelf) compare(ctx context.Context, l *lab, play func(stream, turn) (sample, error)) ([]series, error) {
	defer s.nginx.kill()
	visits := l.visitsAt(s.rate, s.requests)
	return l.alternate(l.turnOver(2),
		side{"Atajo", func(t turn) (sample, error) { return play(visits, t) }},
		side{"nginx", func(t turn) (sample, error) { return l.paceNginx(ctx, s.nginx, visits, t) }},
	)
}

// coldStart gives each turn to a new process, from the moment that it is ready.
func coldStart(ctx context.Context, l *lab) error {
	s, err := l.newShelf(ctx, zipf)
	if err != nil {
		return err
	}
	var clicks clickAudit
	results, err := s.compare(ctx, l, func(visits stream, t turn) (sample, error) {
		a, err := s.serve(ctx)
		if err != nil {
			return sample{}, err
		}
		defer a.kill()
		result, err := l.pace(ctx, &a.server, visits, t)
		if err != nil {
			return sample{}, err
		}
		audit, err := auditFrozen(ctx, clickAudit{stored: s.totals + clicks.stored}, a)
		clicks = clicks.plus(audit)
		return result, err
	})
	if err != nil {
		return err
	}
	l.out.fixedRateRows(s.rate, results[0], results[1])
	clicks.report(l.out)
	return nil
}

// sparse plays uniform visits at the highest rate that Atajo holds, since nearly
// each is a read of the database, and a p99 above that rate measures only the backlog.
func sparse(ctx context.Context, l *lab) error {
	s, err := l.newShelf(ctx, uniform)
	if err != nil {
		return err
	}
	size := cacheFor(l.links, sparseCache)
	a, err := s.serve(ctx, "--cache-size", size)
	if err != nil {
		return err
	}
	defer a.kill()
	l.out.printf("  --cache-size is %s, for %d links.", size, l.links)
	play := func(visits stream, t turn) (sample, error) { return l.pace(ctx, &a.server, visits, t) }
	if s.rate, err = l.heldRate("Atajo", l.visitsAt(s.rate, s.requests), play); err != nil {
		return err
	}
	results, err := s.compare(ctx, l, play)
	if err := errors.Join(err, a.thaw()); err != nil {
		return err
	}
	clicks, clicksErr := auditClicks(ctx, clickAudit{stored: s.totals}, a)
	peakMiB, memoryErr := a.peakMiB()
	var hits, misses float64
	if err := errors.Join(clicksErr, memoryErr, a.metrics(ctx, map[string]*float64{tierSeries("local"): &hits, tierSeries("database"): &misses})); err != nil {
		return err
	}
	l.out.fixedRateRows(s.rate, results[0], results[1])
	l.out.under("p99, ms", results[0].median(sample.p99Millis), maxP99Millis)
	l.out.under("peak memory, MiB", peakMiB, maxMemoryMiB)
	clicks.report(l.out)
	l.out.row("answered by the cache", "%.1f%%", 100*hits/(hits+misses))
	return nil
}

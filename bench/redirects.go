//go:build linux

package main

import (
	"context"
	"errors"
)

// The targets for redirects.
const (
	minRedirectRatio = 0.8
	maxP99Millis     = 20
	maxMemoryMiB     = 300
)

// saturated is the percentage of its core from which a server, and not wrk,
// is taken to have set the pace.
const saturated = 90

func keepAlive(ctx context.Context, l *lab) error {
	s, err := l.sharedSite(ctx)
	if err != nil {
		return err
	}
	p := &probe{atajo: s.atajo, link: s.probe}
	err = compareRedirects(ctx, l, s, "Connection: keep-alive", func(visits load, t turn) (sample, error) {
		return l.driveProbed(ctx, p, visits, t)
	})
	if err == nil {
		p.report(l.out)
	}
	return err
}

// reconnect asks the server to close each connection. That leaves TIME_WAIT on
// the server's side, where it does not use up wrk's ports.
func reconnect(ctx context.Context, l *lab) error {
	s, err := l.sharedSite(ctx)
	if err != nil {
		return err
	}
	return compareRedirects(ctx, l, s, "Connection: close", func(visits load, t turn) (sample, error) {
		return l.drive(ctx, &s.atajo.server, visits, t)
	})
}

// compareRedirects plays visits with that Connection header to both servers, and
// holds Atajo to its targets. driveAtajo plays Atajo's turns.
func compareRedirects(ctx context.Context, l *lab, s *site, connection string, driveAtajo func(load, turn) (sample, error)) error {
	visits, err := l.zipfVisits(s, connection, browserHeaders)
	if err != nil {
		return err
	}
	results, err := l.alternate(l.turn,
		side{"Atajo", func(t turn) (sample, error) { return driveAtajo(visits, t) }},
		side{"nginx", func(t turn) (sample, error) {
			result, err := l.drive(ctx, &s.nginx.server, visits, t)
			return result, errors.Join(err, s.nginx.discardLog())
		}},
	)
	if err != nil {
		return err
	}
	clicks, err := auditFrozen(ctx, clickAudit{}, s.atajo)
	if err != nil {
		return err
	}
	ourMiB, err := s.atajo.peakMiB()
	if err != nil {
		return err
	}
	theirMiB, err := s.nginx.peakMiB()
	if err != nil {
		return err
	}

	ours, theirs := results[0], results[1]
	l.out.columns("Atajo", "nginx")
	l.out.medians("redirects a second", "%.0f", sample.rate, ours, theirs)
	l.out.medians("p99, ms", "%.1f", sample.p99Millis, ours, theirs)
	l.out.medians("CPU for each, µs", "%.1f", sample.cpuMicros, ours, theirs)
	l.out.medians("server's core busy", "%.0f%%", sample.serverBusy, ours, theirs)
	l.out.medians("wrk's core busy", "%.0f%%", sample.loadBusy, ours, theirs)
	l.out.row("peak memory, MiB", "%.0f", ourMiB, theirMiB)
	l.out.row("rate against nginx's, going by CPU", "%.2f", theirs.median(sample.cpuMicros)/ours.median(sample.cpuMicros))
	if theirs.median(sample.serverBusy) < saturated {
		l.out.printf("  nginx had time to spare, so the ratio of rates flatters Atajo: go by CPU.")
	}
	l.out.printf("")

	l.out.atLeast("rate against nginx's", ours.median(sample.rate)/theirs.median(sample.rate), minRedirectRatio)
	l.out.under("p99, ms", ours.median(sample.p99Millis), maxP99Millis)
	l.out.under("peak memory, MiB", ourMiB, maxMemoryMiB)
	l.out.faultless("Atajo's", ours)
	l.out.faultless("nginx's", theirs)
	clicks.report(l.out)
	return nil
}

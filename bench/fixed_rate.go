//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"
)

// A rate is held if the p99 at it is under half of the target, which leaves the
// other half to the server under test.
const (
	heldP99Millis = maxP99Millis / 2
	rateStep      = 500
)

// visitsAt returns a stream of visits.
func (l *lab) visitsAt(rate int, requests []column) stream {
	return stream{requests: requests, rate: rate, connections: l.connections, status: http.StatusFound}
}

// pace gives a frozen server one turn of a stream, and leaves it frozen. Each of
// company runs meanwhile, and returns at the end of the turn.
func (l *lab) pace(ctx context.Context, s *server, st stream, t turn, company ...func(context.Context, turn) error) (result sample, err error) {
	// A collection in this process would pass for a slow server.
	runtime.GC()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(4 << 30))

	before, serverErr := s.cpuTime()
	loadBefore, loadErr := cpuTimeOf("self")
	if err := errors.Join(serverErr, loadErr, s.thaw()); err != nil {
		return sample{}, err
	}
	err = whollyOn(l.loadCore, func() error {
		g, ctx := errgroup.WithContext(ctx)
		for _, keep := range company {
			g.Go(func() error { return keep(ctx, t) })
		}
		g.Go(func() (err error) {
			result, err = st.play(ctx, s.addr, t)
			return err
		})
		return g.Wait()
	})
	after, serverErr := s.cpuTime()
	loadAfter, loadErr := cpuTimeOf("self")
	result.serverCPU, result.loadCPU = after-before, loadAfter-loadBefore
	s.answered += result.answers - result.refused
	s.abandoned += result.socketErrors
	return result, errors.Join(err, serverErr, loadErr, s.freeze())
}

// paceNginx is pace for the yardstick.
func (l *lab) paceNginx(ctx context.Context, n *nginx, st stream, t turn) (sample, error) {
	result, err := l.pace(ctx, &n.server, st, t)
	return result, errors.Join(err, n.discardLog())
}

// heldRate lowers the rate of a stream until play holds it for a warm-up's length,
// and then for a whole turn. A rate whose answers kept up gets a second try, since
// one hiccup can spoil a p99.
// With -rate there is no search.
func (l *lab) heldRate(name string, st stream, play func(stream, turn) (sample, error)) (int, error) {
	if l.rate != 0 {
		return l.rate, nil
	}
	for try, again := 0, false; st.rate >= rateStep; try++ {
		s, err := play(st, turn{length: l.warmUp, offset: float64(try%10) / 10})
		if err == nil && s.p99Millis() < heldP99Millis {
			s, err = play(st, turn{length: l.turn})
		}
		if err != nil {
			return 0, err
		}
		l.out.printf("  %6d/s asked of %s: %v", st.rate, name, s)
		if s.p99Millis() < heldP99Millis && s.refused+s.socketErrors == 0 {
			return st.rate, nil
		}
		if again = !again && s.rate() > 0.98*float64(st.rate); !again {
			st.rate = int(0.9*min(s.rate(), float64(st.rate))) / rateStep * rateStep
		}
	}
	return 0, fmt.Errorf("%s holds no rate with a p99 under %d ms; is the machine busy?", name, heldP99Millis)
}

// fixedRate returns the rate for all streams of a run: the highest,
// up to the planned peak, that vegeta holds against nginx.
func (l *lab) fixedRate(ctx context.Context, n *nginx, requests []column) (rate int, err error) {
	if l.nginxRate == 0 {
		l.nginxRate, err = l.heldRate("nginx", l.visitsAt(peakRedirects, requests),
			func(st stream, t turn) (sample, error) { return l.paceNginx(ctx, n, st, t) })
	}
	return l.nginxRate, err
}

// fixedRateRows prints the table that the fixed-rate sections have in common.
func (r *report) fixedRateRows(rate int, ours, theirs series) {
	r.columns("Atajo", "nginx")
	r.row("redirects asked a second", "%d", rate, rate)
	r.medians("redirects answered a second", "%.0f", sample.rate, ours, theirs)
	r.medians("median from due to answer, ms", "%.1f", func(s sample) float64 { return millis(s.p50) }, ours, theirs)
	r.medians("p99, ms", "%.1f", sample.p99Millis, ours, theirs)
	r.medians("slowest, ms", "%.1f", sample.slowestMillis, ours, theirs)
	r.medians(fmt.Sprint("answers later than ", maxP99Millis*time.Millisecond), "%.0f", func(s sample) float64 { return float64(s.late) }, ours, theirs)
	r.medians("server's core busy", "%.0f%%", sample.serverBusy, ours, theirs)
	r.medians("vegeta's core busy", "%.0f%%", sample.loadBusy, ours, theirs)
	r.printf("")
	r.faultless("Atajo's", ours)
	r.faultless("nginx's", theirs)
}

//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"
)

// maxVisibleSeconds is the target for a click to show in its link's statistics.
const maxVisibleSeconds = 5

// probePause is the gap between a probe's steps, and so the most that it
// overstates a wait by, apart from the time of its own requests.
const probePause = 200 * time.Millisecond

// A probe clicks a link that nothing else visits, and times how long each click
// takes to show in the link's statistics. Its clock runs only during turns.
type probe struct {
	atajo *atajo
	link  link

	clock  time.Duration   // at the end of the last turn
	sent   []time.Duration // by that clock, for each click
	waited delays          // for the clicks that have shown, which are the first of sent
}

// driveProbed is drive, with the probe at work for the length of the turn.
func (l *lab) driveProbed(ctx context.Context, p *probe, ld load, t turn) (sample, error) {
	var (
		running  sync.WaitGroup
		probeErr error
		over     = make(chan struct{})
	)
	end := sync.OnceFunc(func() { close(over); running.Wait() })
	start := func() error {
		running.Go(func() { probeErr = p.run(ctx, over) })
		return p.atajo.thaw()
	}
	stop := func() error {
		end()
		return p.atajo.freeze()
	}
	result, err := l.replay(ctx, &p.atajo.server, ld, t, start, stop)
	end()
	return result, errors.Join(err, probeErr)
}

// run clicks and reads until over closes. It abandons no request, so that the
// count of its clicks is exact.
func (p *probe) run(ctx context.Context, over <-chan struct{}) error {
	defer p.atajo.client.CloseIdleConnections()
	zero := time.Now().Add(-p.clock)
	defer func() { p.clock = time.Since(zero) }()
	for {
		p.sent = append(p.sent, time.Since(zero))
		if err := p.atajo.visit(ctx, p.atajo.host, p.link); err != nil {
			return fmt.Errorf("click the probe link: %w", err)
		}
		p.atajo.answered++

		var stats struct{ Clicks int }
		if err := p.atajo.callJSON(ctx, http.MethodGet, "/api/links/"+p.link.Code+"/stats", nil, &stats); err != nil {
			return err
		}
		if err := p.saw(stats.Clicks, time.Since(zero)); err != nil {
			return err
		}
		select {
		case <-over:
			return nil
		case <-time.After(probePause):
		}
	}
}

// saw notes that the statistics showed that many clicks at that time.
func (p *probe) saw(clicks int, now time.Duration) error {
	if clicks < len(p.waited) || clicks > len(p.sent) {
		return fmt.Errorf("the probe link's statistics went from %d clicks to %d, of %d made", len(p.waited), clicks, len(p.sent))
	}
	for _, sent := range p.sent[len(p.waited):clicks] {
		p.waited = append(p.waited, now-sent)
	}
	return nil
}

// report counts a click that had not shown when the last turn ended with the time
// that it had waited by then.
func (p *probe) report(out *report) {
	const label = "worst wait for a click to show, s"
	if len(p.waited) == 0 {
		out.check(label, "none showed", fmt.Sprint("under ", maxVisibleSeconds), false)
		return
	}
	worst := p.waited.millis(100) / 1e3
	if len(p.waited) < len(p.sent) {
		worst = max(worst, (p.clock - p.sent[len(p.waited)]).Seconds())
	}
	out.under(label, worst, maxVisibleSeconds)
	out.printf("  Of %d probe clicks, %d showed in the statistics under load, after a median of %.1f s.",
		len(p.sent), len(p.waited), p.waited.millis(50)/1e3)
}

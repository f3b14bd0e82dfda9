//go:build linux

package scenarios

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// probeInterval is the pause between a probe's clicks. The probe reads the statistics once for each click, so it
// overstates a delay by at most this much, plus the time of its own requests.
const probeInterval = 200 * time.Millisecond

// clickProbe clicks a link that nothing else visits, and measures how long each click takes to show in the link's
// statistics. Its clock runs only during Atajo's turns, because the server is frozen in between.
type clickProbe struct {
	atajo *harness.Atajo
	link  dataset.Link

	// clock is the probe's time at the end of the latest turn.
	clock time.Duration
	// clickedAt holds the time of each click, by the probe's clock.
	clickedAt []time.Duration
	// delays holds the delay of each click that has shown. delays[i] belongs to clickedAt[i].
	delays load.Latencies
}

// runWrkWithProbe is Harness.RunWrk on the probe's server, with the probe running for the length of the turn.
func (r *Runner) runWrkWithProbe(
	ctx context.Context, probe *clickProbe, script load.WrkScript, turn harness.Turn,
) (harness.Sample, error) {
	var (
		running  sync.WaitGroup
		probeErr error
	)
	done := make(chan struct{})
	stopProbe := sync.OnceFunc(func() {
		close(done)
		running.Wait()
	})
	hooks := harness.Hooks{
		Start: func() error {
			running.Go(func() { probeErr = probe.run(ctx, done) })
			return probe.atajo.Thaw()
		},
		Stop: func() error {
			stopProbe()
			return probe.atajo.Freeze()
		},
	}
	sample, err := r.RunWrkWithHooks(ctx, &probe.atajo.Server, script, turn, hooks)
	stopProbe() // A turn that fails may not reach the Stop hook.
	return sample, errors.Join(err, probeErr)
}

// run clicks the link and reads its statistics until done is closed. It lets a request in flight finish, so that its
// count of clicks is exact.
func (p *clickProbe) run(ctx context.Context, done <-chan struct{}) error {
	defer p.atajo.Client.CloseIdleConnections()
	epoch := time.Now().Add(-p.clock)
	defer func() { p.clock = time.Since(epoch) }()

	for {
		p.clickedAt = append(p.clickedAt, time.Since(epoch))
		if err := p.atajo.Visit(ctx, p.atajo.Host, p.link); err != nil {
			return fmt.Errorf("click the probe link: %w", err)
		}
		p.atajo.Answered++

		var stats struct{ Clicks int }
		if err := p.atajo.CallJSON(ctx, http.MethodGet, "/api/links/"+p.link.Code+"/stats", nil, &stats); err != nil {
			return err
		}
		if err := p.observe(stats.Clicks, time.Since(epoch)); err != nil {
			return err
		}

		select {
		case <-done:
			return nil
		case <-time.After(probeInterval):
		}
	}
}

// observe records that the statistics showed a number of clicks at a time on the probe's clock.
func (p *clickProbe) observe(shown int, now time.Duration) error {
	if shown < len(p.delays) || shown > len(p.clickedAt) {
		return fmt.Errorf("the probe link's statistics went from %d clicks to %d, of %d made",
			len(p.delays), shown, len(p.clickedAt))
	}
	for _, clickedAt := range p.clickedAt[len(p.delays):shown] {
		p.delays = append(p.delays, now-clickedAt)
	}
	return nil
}

// check reports the longest delay beside its target. A click that had not shown when the last turn ended counts with
// the time that it had waited by then.
func (p *clickProbe) check(report *harness.Report) {
	const label = "worst wait for a click to show, s"
	shown := len(p.delays)
	if shown == 0 {
		report.Check(label, "none showed", fmt.Sprint("under ", maxClickDelaySeconds), false)
		return
	}
	worst := p.delays.Percentile(100)
	if shown < len(p.clickedAt) {
		worst = max(worst, p.clock-p.clickedAt[shown])
	}
	report.CheckUnder(label, worst.Seconds(), maxClickDelaySeconds)
	report.Printf("  Of %d probe clicks, %d showed in the statistics under load, after a median of %.1f s.",
		len(p.clickedAt), shown, p.delays.Percentile(50).Seconds())
}

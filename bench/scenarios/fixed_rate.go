//go:build linux

package scenarios

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// RateStep is the lowest fixed rate, in redirects a second. The search for a rate tries only multiples of it.
const RateStep = 500

const (
	// sustainedP99Millis is the p99 under which a rate counts as sustained. It is half of the target, so that the load
	// generator and the machine leave the other half to the server under test.
	sustainedP99Millis = maxP99Millis / 2
	// keptUpFraction is the fraction of the requested rate above which the responses count as having kept up.
	keptUpFraction = 0.98
	// backoffFactor is what the search multiplies a rate by when it is not sustained.
	backoffFactor = 0.9
)

// streamFunc gives one server a turn of a stream.
type streamFunc func(load.Stream, harness.Turn) (harness.Sample, error)

// keepAliveVisits returns varied visits to the links by browsers that keep their connections open.
func (r *Runner) keepAliveVisits(host string, links []dataset.Link, popularity load.Distribution) []load.Column {
	return load.Visits(r.NewRand(), host, links, popularity, load.KeepAlive, load.BrowserHeaders)
}

// visitStream returns a stream that sends the visits at a rate.
func (r *Runner) visitStream(visits []load.Column, rate int) load.Stream {
	return load.Stream{
		Requests:    visits,
		Rate:        rate,
		Connections: r.Connections,
		WantStatus:  http.StatusFound,
		LateAfter:   maxP99Millis * time.Millisecond,
	}
}

// streamToNginx returns the streamFunc for a frozen nginx.
func (r *Runner) streamToNginx(ctx context.Context, nginx *harness.Nginx) streamFunc {
	return func(stream load.Stream, turn harness.Turn) (harness.Sample, error) {
		sample, err := r.RunStream(ctx, &nginx.Server, stream, turn)
		return sample, errors.Join(err, nginx.TruncateAccessLog())
	}
}

// compareStreams alternates turns of the same stream between Atajo and nginx.
func (r *Runner) compareStreams(
	turnLength time.Duration, stream load.Stream, toAtajo, toNginx streamFunc,
) (atajo, nginx harness.Series, err error) {
	runAtajo := func(turn harness.Turn) (harness.Sample, error) { return toAtajo(stream, turn) }
	runNginx := func(turn harness.Turn) (harness.Sample, error) { return toNginx(stream, turn) }
	results, err := r.Compare(turnLength,
		harness.Side{Name: "Atajo", Run: runAtajo},
		harness.Side{Name: "nginx", Run: runNginx},
	)
	if err != nil {
		return harness.Series{}, harness.Series{}, err
	}
	return results[0], results[1], nil
}

// baselineRate returns the rate for the fixed-rate scenarios: the highest, up to the planned peak, that vegeta sustains
// against nginx. Only the first call of a run searches for it.
func (r *Runner) baselineRate(ctx context.Context, nginx *harness.Nginx, visits []load.Column) (int, error) {
	if r.nginxRate != 0 {
		return r.nginxRate, nil
	}
	rate, err := r.findSustainedRate("nginx", r.visitStream(visits, peakRedirectRate), r.streamToNginx(ctx, nginx))
	if err != nil {
		return 0, err
	}
	r.nginxRate = rate
	return rate, nil
}

// findSustainedRate lowers the rate of the stream until the named server sustains it, and returns that rate. If
// Config.Rate is set, it returns that without a search.
//
// A rate at which the responses kept up gets a second attempt, because a single hiccup can spoil a p99.
func (r *Runner) findSustainedRate(serverName string, stream load.Stream, run streamFunc) (int, error) {
	if r.config.Rate != 0 {
		return r.config.Rate, nil
	}
	retried := false
	for attempt := 0; stream.Rate >= RateStep; attempt++ {
		sample, err := r.tryRate(stream, run, attempt)
		if err != nil {
			return 0, err
		}
		r.Report.Printf("  %6d/s asked of %s: %v", stream.Rate, serverName, sample)
		if sample.P99Millis() < sustainedP99Millis && sample.BadStatuses+sample.SocketErrors == 0 {
			return stream.Rate, nil
		}

		requested := float64(stream.Rate)
		if !retried && sample.Rate() > keptUpFraction*requested {
			retried = true
			continue
		}
		retried = false
		lowered := int(backoffFactor * min(sample.Rate(), requested))
		stream.Rate = lowered / RateStep * RateStep
	}
	return 0, fmt.Errorf("%s holds no rate with a p99 under %d ms; is the machine busy?",
		serverName, sustainedP99Millis)
}

// tryRate runs the stream for the length of a warm-up and, if the p99 is low enough, again for a whole turn. It returns
// the last sample. Successive attempts begin at different tenths of the sequence of requests.
func (r *Runner) tryRate(stream load.Stream, run streamFunc, attempt int) (harness.Sample, error) {
	sample, err := run(stream, harness.Turn{Length: r.WarmUpLength, Offset: float64(attempt%10) / 10})
	if err != nil {
		return harness.Sample{}, err
	}
	if sample.P99Millis() >= sustainedP99Millis {
		return sample, nil
	}
	return run(stream, harness.Turn{Length: r.config.TurnLength})
}

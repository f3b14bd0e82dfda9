//go:build linux

package scenarios

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// keepAliveVisits returns varied visits to the links by browsers that keep their connections open.
func (r *Runner) keepAliveVisits(host string, links []dataset.Link, popularity load.Distribution) []load.Column {
	return load.Visits(r.NewRand(), host, links, popularity, load.KeepAlive, load.BrowserHeaders)
}

// visitStream returns a stream that sends the visits at a rate, unless Config.Rate overrides it.
func (r *Runner) visitStream(visits []load.Column, rate int) load.Stream {
	return load.Stream{
		Requests:    visits,
		Rate:        cmp.Or(r.config.Rate, rate),
		Connections: r.Connections,
		WantStatus:  http.StatusFound,
		LateAfter:   maxP99Millis * time.Millisecond,
	}
}

// compareStreams alternates runAtajo, which must send the stream to an Atajo, with turns of the same stream to a frozen
// nginx. It prints the results, and checks Atajo's latency.
func (r *Runner) compareStreams(
	ctx context.Context, turnLength time.Duration, stream load.Stream, nginx *harness.Nginx,
	runAtajo func(harness.Turn) (harness.Sample, error),
) error {
	results, err := r.Compare(turnLength,
		harness.Side{Name: "Atajo", Run: runAtajo},
		r.nginxStreamSide(ctx, nginx, stream),
	)
	if err != nil {
		return err
	}
	printFixedRateTable(r.Report, stream.Rate, results[0], results[1])
	r.Report.CheckUnder("p99, ms", results[0].Median(harness.Sample.P99Millis), maxP99Millis)
	return nil
}

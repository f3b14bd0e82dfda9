//go:build linux

package scenarios

import (
	"context"
	"errors"

	"atajo/bench/harness"
	"atajo/bench/load"
)

// maxQuietP99Millis is nginx's highest p99 on a quiet machine. A round in which it is higher counts as noisy.
const maxQuietP99Millis = 5

// nginxWrkSide returns a side that replays the script to a frozen nginx.
func (r *Runner) nginxWrkSide(ctx context.Context, nginx *harness.Nginx, script load.WrkScript) harness.Side {
	return nginxSide(nginx, func(turn harness.Turn) (harness.Sample, error) {
		return r.RunWrk(ctx, &nginx.Server, script, turn)
	})
}

// nginxStreamSide returns a side that sends the stream to a frozen nginx.
func (r *Runner) nginxStreamSide(ctx context.Context, nginx *harness.Nginx, stream load.Stream) harness.Side {
	return nginxSide(nginx, func(turn harness.Turn) (harness.Sample, error) {
		return r.RunStream(ctx, &nginx.Server, stream, turn)
	})
}

// nginxSide returns a side that calls send for each turn, and judges the round's noise by nginx's latency.
func nginxSide(nginx *harness.Nginx, send func(harness.Turn) (harness.Sample, error)) harness.Side {
	run := func(turn harness.Turn) (harness.Sample, error) {
		sample, err := send(turn)
		return sample, errors.Join(err, nginx.TruncateAccessLog())
	}
	isNoisy := func(sample harness.Sample) bool { return sample.P99Millis() > maxQuietP99Millis }
	return harness.Side{Name: "nginx", Run: run, IsNoisy: isNoisy}
}

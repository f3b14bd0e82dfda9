package load

import (
	"errors"
	"time"
)

var errNoResponses = errors.New("no request was answered")

// Result is what a load generator observed in one run.
type Result struct {
	// Responses counts all responses, whatever their status.
	Responses int64
	// BadStatuses counts the responses that report a failure. For wrk that is a status of 400 or more, and for a
	// Stream it is any status but the expected one.
	BadStatuses int64
	// SocketErrors counts failures to connect, write or read, including timeouts.
	SocketErrors int64
	// Late counts the responses whose latency was at least Stream.LateAfter. wrk leaves it zero.
	Late int64

	// Elapsed is the length of the run.
	Elapsed time.Duration
	// P50 is the median latency. wrk leaves it zero.
	P50 time.Duration
	// P99 is the 99th percentile of latency. Both generators correct for coordinated omission: a stall counts once for
	// each request that it held back.
	P99 time.Duration
	// Slowest is the highest latency.
	Slowest time.Duration

	// GeneratorCPU is the CPU time that the load generator used. It is zero for work that has no load generator.
	GeneratorCPU time.Duration
}

// Successes returns the number of responses with a good status.
func (r Result) Successes() int64 {
	return r.Responses - r.BadStatuses
}

// Rate returns the number of successful responses a second.
func (r Result) Rate() float64 {
	return float64(r.Successes()) / r.Elapsed.Seconds()
}

// P50Millis returns P50 in milliseconds.
func (r Result) P50Millis() float64 { return millis(r.P50) }

// P99Millis returns P99 in milliseconds.
func (r Result) P99Millis() float64 { return millis(r.P99) }

// SlowestMillis returns Slowest in milliseconds.
func (r Result) SlowestMillis() float64 { return millis(r.Slowest) }

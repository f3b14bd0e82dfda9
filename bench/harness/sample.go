//go:build linux

package harness

import (
	"fmt"
	"slices"
	"time"

	"atajo/bench/load"
)

// Sample is the outcome of one turn: what the load generator observed, and what the harness measured of the server.
//
// Its methods that return a float64 can be passed as method expressions to Series.Median and Report.Medians.
type Sample struct {
	load.Result
	// ServerCPU is the CPU time that the server used during the turn.
	ServerCPU time.Duration
	// DeferredCPU is the CPU time that a Node used after the turn, to record the turn's clicks.
	DeferredCPU time.Duration
	// Lookups are set only for a Node.
	Lookups Lookups
}

// CPUMicros returns the server's CPU time for each response, in microseconds.
func (s Sample) CPUMicros() float64 {
	return (s.ServerCPU + s.DeferredCPU).Seconds() * 1e6 / float64(s.Responses)
}

// ServerBusy returns the server's CPU use as a percentage of one core. If it is well under 100 while GeneratorBusy is
// near 100, the load generator was the bottleneck and the server could have gone faster.
func (s Sample) ServerBusy() float64 {
	return 100 * s.ServerCPU.Seconds() / s.Elapsed.Seconds()
}

// GeneratorBusy returns the load generator's CPU use as a percentage of one core.
func (s Sample) GeneratorBusy() float64 {
	return 100 * s.GeneratorCPU.Seconds() / s.Elapsed.Seconds()
}

// LocalPercent returns the percentage of lookups that the node's local cache answered.
func (s Sample) LocalPercent() float64 { return s.Lookups.percentOfAll(s.Lookups.Local) }

// RedisPercent returns the percentage of lookups that Redis answered.
func (s Sample) RedisPercent() float64 { return s.Lookups.percentOfAll(s.Lookups.Redis) }

// DatabasePercent returns the percentage of lookups that the database answered.
func (s Sample) DatabasePercent() float64 { return s.Lookups.percentOfAll(s.Lookups.Database) }

// String summarises the turn for the report. A turn without a load generator has only a rate.
func (s Sample) String() string {
	if s.GeneratorCPU == 0 {
		return fmt.Sprintf("%7.0f/s", s.Rate())
	}
	if s.P99 == 0 {
		return fmt.Sprintf("%7.0f/s  CPU %5.1f µs each", s.Rate(), s.CPUMicros())
	}
	return fmt.Sprintf("%7.0f/s  p99 %6.1f ms  CPU %5.1f µs each", s.Rate(), s.P99Millis(), s.CPUMicros())
}

// Series holds the samples of all the turns of one side.
type Series struct {
	rounds []Sample
	// uncounted holds the warm-up and the turns that were replaced. Only their failures matter.
	uncounted []Sample
}

// Add records the sample of a turn.
func (s *Series) Add(turn Turn, sample Sample) {
	switch {
	case turn.WarmUp:
		s.uncounted = append(s.uncounted, sample)
	case turn.Repeat:
		last := len(s.rounds) - 1
		s.uncounted = append(s.uncounted, s.rounds[last])
		s.rounds[last] = sample
	default:
		s.rounds = append(s.rounds, sample)
	}
}

// Median returns the median of a metric over the measured rounds, of which there must be at least one.
func (s *Series) Median(metric func(Sample) float64) float64 {
	values := make([]float64, len(s.rounds))
	for i, round := range s.rounds {
		values[i] = metric(round)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// failures sums the failed requests of every turn, including the uncounted ones.
func (s *Series) failures() (badStatuses, socketErrors int64) {
	for _, sample := range slices.Concat(s.uncounted, s.rounds) {
		badStatuses += sample.BadStatuses
		socketErrors += sample.SocketErrors
	}
	return badStatuses, socketErrors
}

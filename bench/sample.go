//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"
)

// A sample is the outcome of one turn.
type sample struct {
	answers      int64
	refused      int64 // answers with a status of 400 or more
	socketErrors int64 // including time-outs
	elapsed      time.Duration
	p99          time.Duration // wrk counts a stall once for each request that it held back
	slowest      time.Duration
	p50          time.Duration // zero under wrk
	late         int64         // answers that took the target p99 or longer; zero under wrk
	serverCPU    time.Duration
	deferredCPU  time.Duration // spent after the turn, on its clicks
	loadCPU      time.Duration // zero for a turn without a load generator
	lookups      lookups       // zero outside a cluster
}

// rate is in successful answers a second.
func (s sample) rate() float64 { return float64(s.answers-s.refused) / s.elapsed.Seconds() }

func (s sample) p99Millis() float64 { return millis(s.p99) }

func (s sample) slowestMillis() float64 { return millis(s.slowest) }

// cpuMicros is the server's CPU time for each answer.
func (s sample) cpuMicros() float64 {
	return (s.serverCPU + s.deferredCPU).Seconds() * 1e6 / float64(s.answers)
}

// serverBusy and loadBusy are in percent of a core. A server that is well
// under 100 while wrk is near it could have gone faster.
func (s sample) serverBusy() float64 { return 100 * s.serverCPU.Seconds() / s.elapsed.Seconds() }
func (s sample) loadBusy() float64   { return 100 * s.loadCPU.Seconds() / s.elapsed.Seconds() }

func (s sample) String() string {
	if s.loadCPU == 0 {
		return fmt.Sprintf("%7.0f/s", s.rate())
	}
	return fmt.Sprintf("%7.0f/s  p99 %6.1f ms  CPU %5.1f µs each", s.rate(), s.p99Millis(), s.cpuMicros())
}

// A series is one side's turns.
type series struct {
	warmUp sample
	rounds []sample
}

// median returns the median of a figure over the measured rounds.
func (s series) median(figure func(sample) float64) float64 {
	values := make([]float64, len(s.rounds))
	for i, round := range s.rounds {
		values[i] = figure(round)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

// failures adds up what went wrong in every turn, the warm-up included.
func (s series) failures() (refused, socketErrors int64) {
	for _, t := range append([]sample{s.warmUp}, s.rounds...) {
		refused += t.refused
		socketErrors += t.socketErrors
	}
	return refused, socketErrors
}

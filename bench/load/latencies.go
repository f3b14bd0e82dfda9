package load

import (
	"slices"
	"time"
)

// Latencies are the times that events of one kind took, in any order.
type Latencies []time.Duration

// Percentile returns the p-th percentile by the nearest-rank method, for p from 1 to 100. l must not be empty.
func (l Latencies) Percentile(p int) time.Duration {
	rank := (len(l)*p + 99) / 100
	return slices.Sorted(slices.Values(l))[rank-1]
}

// PercentileMillis returns Percentile(p) in milliseconds.
func (l Latencies) PercentileMillis(p int) float64 {
	return millis(l.Percentile(p))
}

func millis(d time.Duration) float64 {
	return d.Seconds() * 1e3
}

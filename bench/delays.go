//go:build linux

package main

import (
	"slices"
	"time"
)

// delays are the times that one kind of event took, in any order.
type delays []time.Duration

// at returns a percentile from 1 to 100, by nearest rank. d must not be empty.
func (d delays) at(percentile int) time.Duration {
	rank := (len(d)*percentile + 99) / 100
	return slices.Sorted(slices.Values(d))[rank-1]
}

func (d delays) millis(percentile int) float64 { return millis(d.at(percentile)) }

func millis(d time.Duration) float64 { return d.Seconds() * 1e3 }

// spread prints the median, p99 and worst, with a column for each of sides.
func (r *report) spread(label string, sides ...delays) {
	for _, row := range []struct {
		name       string
		percentile int
	}{{"median", 50}, {"p99", 99}, {"worst", 100}} {
		values := make([]any, len(sides))
		for i, d := range sides {
			values[i] = d.millis(row.percentile)
		}
		r.row(row.name+" "+label+", ms", "%.1f", values...)
	}
}

//go:build linux

package main

import (
	"testing"
	"time"
)

func TestPercentilesOfDelaysGoByNearestRank(t *testing.T) {
	var d delays
	for _, i := range seeded().Perm(250) {
		d = append(d, time.Duration(i+1)*time.Second)
	}
	for percentile, want := range map[int]float64{1: 3000, 50: 125_000, 99: 248_000, 100: 250_000} {
		if got := d.millis(percentile); got != want {
			t.Errorf("p%d is %v ms, want %v", percentile, got, want)
		}
	}
}

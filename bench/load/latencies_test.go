package load

import (
	"testing"
	"time"
)

func TestPercentilesUseTheNearestRank(t *testing.T) {
	var latencies Latencies
	for _, i := range seededRand().Perm(250) {
		latencies = append(latencies, time.Duration(i+1)*time.Second)
	}
	for p, want := range map[int]float64{1: 3000, 50: 125_000, 99: 248_000, 100: 250_000} {
		if got := latencies.PercentileMillis(p); got != want {
			t.Errorf("p%d is %v ms, want %v", p, got, want)
		}
	}
}

//go:build linux

package harness

import (
	"testing"

	"atajo/bench/load"
)

func TestMedianLeavesOutTheWarmUp(t *testing.T) {
	tests := []struct {
		responses []int64
		want      float64
	}{
		{responses: []int64{7}, want: 7},
		{responses: []int64{90, 1, 5}, want: 5},
		{responses: []int64{4, 100, 1, 2}, want: 3},
	}
	for _, tt := range tests {
		var series Series
		series.Add(Turn{WarmUp: true}, Sample{Result: load.Result{Responses: 1000}})
		for _, n := range tt.responses {
			series.Add(Turn{}, Sample{Result: load.Result{Responses: n}})
		}

		got := series.Median(func(s Sample) float64 { return float64(s.Responses) })
		if got != tt.want {
			t.Errorf("median of %v = %v, want %v", tt.responses, got, tt.want)
		}
	}
}

func TestFailuresIncludeTheWarmUp(t *testing.T) {
	var series Series
	series.Add(Turn{WarmUp: true}, Sample{Result: load.Result{BadStatuses: 1}})
	series.Add(Turn{}, Sample{Result: load.Result{BadStatuses: 2, SocketErrors: 4}})

	badStatuses, socketErrors := series.failures()
	if badStatuses != 3 || socketErrors != 4 {
		t.Errorf("got %d bad statuses and %d socket errors, want 3 and 4", badStatuses, socketErrors)
	}
}

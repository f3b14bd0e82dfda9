//go:build linux

package harness

import (
	"slices"
	"strings"
	"testing"

	"atajo/bench/load"
)

func TestNoisyRoundsAreRepeatedForAllSides(t *testing.T) {
	tests := []struct {
		noisyTurns  []int64 // The warm-up is turn 0.
		wantCounted []int64
		wantReport  string
	}{
		{[]int64{0}, []int64{1, 2, 3}, "0 repeated, 0 kept"},
		{[]int64{2, 3}, []int64{1, 4, 5}, "2 repeated, 0 kept"},
		{[]int64{1, 3, 4, 5, 6, 7, 8}, []int64{2, 7, 8}, "5 repeated, 2 kept"},
	}
	for _, tt := range tests {
		var output strings.Builder
		h := &Harness{Config: Config{Rounds: 3}, Report: NewReport(&output)}
		baseline := numberingSide()
		baseline.IsNoisy = func(s Sample) bool { return slices.Contains(tt.noisyTurns, s.Responses) }
		results, err := h.Compare(0, numberingSide(), baseline)
		if err != nil {
			t.Fatal(err)
		}

		for _, series := range results {
			var counted []int64
			for _, sample := range series.rounds {
				counted = append(counted, sample.Responses)
			}
			if !slices.Equal(counted, tt.wantCounted) {
				t.Errorf("with noise in turns %v, turns %v count, want %v", tt.noisyTurns, counted, tt.wantCounted)
			}
			turns := slices.Max(tt.wantCounted) + 1
			if _, socketErrors := series.failures(); socketErrors != turns {
				t.Errorf("got %d socket errors, want one for each of %d turns", socketErrors, turns)
			}
		}
		if !strings.Contains(output.String(), tt.wantReport) {
			t.Errorf("the report lacks %q:\n%s", tt.wantReport, &output)
		}
	}
}

// numberingSide returns a side whose samples have the number of their turn as Responses, and one socket error.
func numberingSide() Side {
	var turns int64
	run := func(Turn) (Sample, error) {
		sample := Sample{Result: load.Result{Responses: turns, SocketErrors: 1}}
		turns++
		return sample, nil
	}
	return Side{Run: run}
}

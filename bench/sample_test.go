//go:build linux

package main

import "testing"

func TestMedianLeavesOutTheWarmUp(t *testing.T) {
	for want, answers := range map[float64][]int64{7: {7}, 5: {90, 1, 5}, 3: {4, 100, 1, 2}} {
		s := series{warmUp: sample{answers: 1000}}
		for _, n := range answers {
			s.rounds = append(s.rounds, sample{answers: n})
		}
		if got := s.median(func(s sample) float64 { return float64(s.answers) }); got != want {
			t.Errorf("median of %v = %v, want %v", answers, got, want)
		}
	}
}

func TestFailuresIncludeTheWarmUp(t *testing.T) {
	s := series{warmUp: sample{refused: 1}, rounds: []sample{{refused: 2, socketErrors: 4}}}
	if refused, socketErrors := s.failures(); refused != 3 || socketErrors != 4 {
		t.Errorf("got %d refused and %d socket errors, want 3 and 4", refused, socketErrors)
	}
}

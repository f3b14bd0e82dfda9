//go:build linux

package main

import (
	"fmt"
	"time"
)

// A turn is one side's time on the server core.
type turn struct {
	length time.Duration
	offset float64 // where in its load to begin, as a fraction
	warmUp bool    // it is not measured
}

// A side is one party to a comparison. It must use no CPU between calls of play.
type side struct {
	name string
	play func(turn) (sample, error)
}

// alternate plays the sides one after another, for a warm-up and then for each
// round, so that a machine whose speed drifts treats them alike. Within a round
// all sides get the same requests. It returns a series for each side.
func (l *lab) alternate(length time.Duration, sides ...side) ([]series, error) {
	results := make([]series, len(sides))
	width := 0
	for _, side := range sides {
		width = max(width, len(side.name))
	}
	for round := range l.rounds + 1 {
		t := turn{length: length, offset: float64(round) / float64(l.rounds+1)}
		if round == 0 {
			t.length, t.warmUp = l.warmUp, true
		}
		for i, side := range sides {
			stolenSince := watchHost()
			s, err := side.play(t)
			if err != nil {
				return nil, fmt.Errorf("round %d: %w", round, err)
			}
			if round == 0 {
				results[i].warmUp = s
				continue
			}
			results[i].rounds = append(results[i].rounds, s)
			warning := ""
			if stolen := stolenSince(); stolen >= disturbed {
				warning = fmt.Sprintf("  (the host kept %.0f%% of the time from this machine)", stolen)
			}
			l.out.printf("  round %d  %-*s %v%s", round, width, side.name, s, warning)
		}
	}
	return results, nil
}

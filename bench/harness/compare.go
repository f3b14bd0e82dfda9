//go:build linux

package harness

import (
	"fmt"
	"time"
)

// noisyStealPercent is the steal time from which a turn says more about the other virtual machines on the host than
// about the server. The report marks such a turn.
const noisyStealPercent = 3

// Turn is one side's period on the server core.
type Turn struct {
	// Length is how long the load lasts.
	Length time.Duration
	// Offset is where in the sequence of requests to begin, as a fraction of its length.
	Offset float64
	// WarmUp is true for a turn that does not count towards the medians.
	WarmUp bool
}

// Side is one of the things that a comparison measures, such as Atajo or nginx.
type Side struct {
	// Name labels the side's turns in the report.
	Name string
	// Run plays one turn. The side must use no CPU between calls.
	Run func(Turn) (Sample, error)
}

// Compare runs the sides in rotation, first for a warm-up and then for each measured round, so that any drift in the
// machine's speed affects them all alike. Within a round, every side gets the same requests. Compare prints each
// measured turn, and returns a series for each side, in the order of the arguments.
func (h *Harness) Compare(turnLength time.Duration, sides ...Side) ([]Series, error) {
	nameWidth := 0
	for _, side := range sides {
		nameWidth = max(nameWidth, len(side.Name))
	}

	results := make([]Series, len(sides))
	for round := range h.Rounds + 1 {
		turn := Turn{Length: turnLength, Offset: float64(round) / float64(h.Rounds+1)}
		if round == 0 {
			turn = Turn{Length: h.WarmUpLength, WarmUp: true}
		}
		for i, side := range sides {
			ticksBefore := readMachineTicks()
			sample, err := side.Run(turn)
			if err != nil {
				return nil, fmt.Errorf("round %d: %w", round, err)
			}
			results[i].Add(turn, sample)
			if !turn.WarmUp {
				warning := stealWarning(ticksBefore)
				h.Report.Printf("  round %d  %-*s %v%s", round, nameWidth, side.Name, sample, warning)
			}
		}
	}
	return results, nil
}

// stealWarning returns a note for the report if the machine has been noisy since the reading, and "" otherwise.
func stealWarning(since machineTicks) string {
	steal := readMachineTicks().stealPercentSince(since)
	if steal < noisyStealPercent {
		return ""
	}
	return fmt.Sprintf("  (CPU steal: %.0f%%)", steal)
}

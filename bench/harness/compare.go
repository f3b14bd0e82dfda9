//go:build linux

package harness

import (
	"fmt"
	"slices"
	"time"
)

// noisyStealPercent is the steal time from which a turn says more about the other virtual machines on the host than
// about the server. The report marks such a turn.
const noisyStealPercent = 3

// maxRepeats is the most noisy rounds that one comparison repeats.
const maxRepeats = 5

// Turn is one side's period on the server core.
type Turn struct {
	// Length is how long the load lasts.
	Length time.Duration
	// Offset is where in the sequence of requests to begin, as a fraction of its length.
	Offset float64
	// WarmUp is true for a turn that does not count towards the medians.
	WarmUp bool
	// Repeat is true for a turn that replaces the side's previous turn, whose round was noisy.
	Repeat bool

	profilePath string // where to save the CPU profile of the turn, or "" for none
}

// Side is one of the things that a comparison measures, such as Atajo or nginx.
type Side struct {
	// Name labels the side's turns in the report.
	Name string
	// Run plays one turn. The side must use no CPU between calls.
	Run func(Turn) (Sample, error)
	// IsNoisy reports whether a sample of this side shows that the machine disturbed the round. It may be nil.
	IsNoisy func(Sample) bool
}

// Compare runs the sides in rotation, first for a warm-up and then for each measured round, so that any drift in the
// machine's speed affects them all alike. Within a round, every side gets the same requests. Compare prints each
// measured turn, and returns a series for each side, in the order of the arguments.
//
// A round that any side finds noisy is repeated for all sides. After maxRepeats repeats, noisy rounds are kept.
func (h *Harness) Compare(turnLength time.Duration, sides ...Side) ([]Series, error) {
	results := make([]Series, len(sides))
	if _, err := h.playRound(0, Turn{Length: h.WarmUpLength, WarmUp: true}, sides, results); err != nil {
		return nil, err
	}

	var repeated, kept int
	for round := 1; round <= h.Rounds; round++ {
		turn := Turn{Length: turnLength, Offset: float64(round) / float64(h.Rounds+1)}
		noisy, err := h.playRound(round, turn, sides, results)
		for err == nil && noisy && repeated < maxRepeats {
			repeated++
			turn.Repeat = true
			noisy, err = h.playRound(round, turn, sides, results)
		}
		if err != nil {
			return nil, err
		}
		if noisy {
			kept++
		}
	}
	if slices.ContainsFunc(sides, func(side Side) bool { return side.IsNoisy != nil }) {
		h.Report.Printf("  Noisy rounds: %d repeated, %d kept.", repeated, kept)
	}
	return results, nil
}

// playRound gives each side the turn, and adds its sample to the side's series in results.
func (h *Harness) playRound(round int, turn Turn, sides []Side, results []Series) (noisy bool, err error) {
	nameWidth := 0
	for _, side := range sides {
		nameWidth = max(nameWidth, len(side.Name))
	}

	for i, side := range sides {
		turn.profilePath = h.profilePath(round, side)
		ticksBefore := readMachineTicks()
		sample, err := side.Run(turn)
		if err != nil {
			return false, fmt.Errorf("round %d: %w", round, err)
		}
		results[i].Add(turn, sample)
		if turn.WarmUp {
			continue
		}
		warnings := stealWarning(ticksBefore)
		if side.IsNoisy != nil && side.IsNoisy(sample) {
			noisy = true
			warnings += "  (noisy)"
		}
		h.Report.Printf("  round %d  %-*s %v%s", round, nameWidth, side.Name, sample, warnings)
	}
	return noisy, nil
}

// stealWarning returns a note for the report if the machine has been noisy since the reading, and "" otherwise.
func stealWarning(since machineTicks) string {
	steal := readMachineTicks().stealPercentSince(since)
	if steal < noisyStealPercent {
		return ""
	}
	return fmt.Sprintf("  (CPU steal: %.0f%%)", steal)
}

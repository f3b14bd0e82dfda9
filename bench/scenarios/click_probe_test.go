//go:build linux

package scenarios

import (
	"io"
	"testing"
	"time"

	"atajo/bench/harness"
)

func TestClickProbeMissesItsTargetForAnySlowClick(t *testing.T) {
	// In every case the probe clicks at 0 s and 1 s, and reads the statistics once.
	tests := []struct {
		name    string
		shown   int
		readAt  time.Duration
		endAt   time.Duration
		wantMet bool
	}{
		{"both showed in time", 2, 2 * time.Second, time.Minute, true},
		{"the last was sent just before the end", 1, 2 * time.Second, 2 * time.Second, true},
		{"the first showed late", 2, 5 * time.Second, 5 * time.Second, false},
		{"the last never showed", 1, 2 * time.Second, 7 * time.Second, false},
		{"none showed", 0, 2 * time.Second, 2 * time.Second, false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			probe := &clickProbe{clickedAt: []time.Duration{0, time.Second}, clock: tt.endAt}
			if err := probe.observe(tt.shown, tt.readAt); err != nil {
				t.Fatal(err)
			}
			report := harness.NewReport(io.Discard)
			probe.check(report)
			if err := report.Finish(); (err == nil) != tt.wantMet {
				t.Errorf("Finish returned %v", err)
			}
		})
	}
}

//go:build linux

package harness

import (
	"io"
	"testing"
)

func TestOnlyAMissedTargetFailsTheRun(t *testing.T) {
	tests := []struct {
		name    string
		check   func(*Report)
		wantMet bool
	}{
		{
			name:    "a ratio exactly on its target",
			check:   func(r *Report) { r.CheckAtLeast("", 0.6, 0.6) },
			wantMet: true,
		},
		{
			name:  "a ratio that only rounds to its target",
			check: func(r *Report) { r.CheckAtLeast("", 0.599, 0.6) },
		},
		{
			name:  "a p99 exactly on its limit",
			check: func(r *Report) { r.CheckUnder("", 20, 20) },
		},
		{
			name:    "clicks from requests that were in flight",
			check:   ClickAudit{Stored: 110, Served: 110, Answered: 100, Abandoned: 64}.Check,
			wantMet: true,
		},
		{
			name:  "one lost click",
			check: ClickAudit{Stored: 109, Served: 110, Answered: 100, Abandoned: 64}.Check,
		},
		{
			name:  "more clicks than the clients can have made",
			check: ClickAudit{Stored: 165, Served: 165, Answered: 100, Abandoned: 64}.Check,
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			report := NewReport(io.Discard)
			tt.check(report)
			if err := report.Finish(); (err == nil) != tt.wantMet {
				t.Errorf("Finish returned %v", err)
			}
		})
	}
}

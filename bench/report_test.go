//go:build linux

package main

import (
	"io"
	"testing"
)

func TestOnlyAMissedTargetFailsTheRun(t *testing.T) {
	audit := func(c clickAudit) func(*report) { return c.report }
	for name, tc := range map[string]struct {
		check func(*report)
		met   bool
	}{
		"ratio on target":      {func(r *report) { r.atLeast("", 0.6, 0.6) }, true},
		"ratio rounding to it": {func(r *report) { r.atLeast("", 0.599, 0.6) }, false},
		"p99 on its limit":     {func(r *report) { r.under("", 20, 20) }, false},
		"clicks in flight":     {audit(clickAudit{stored: 110, served: 110, answered: 100, abandoned: 64}), true},
		"one click lost":       {audit(clickAudit{stored: 109, served: 110, answered: 100, abandoned: 64}), false},
		"clicks invented":      {audit(clickAudit{stored: 165, served: 165, answered: 100, abandoned: 64}), false},
	} {
		r := &report{w: io.Discard}
		tc.check(r)
		if err := r.verdict(); (err == nil) != tc.met {
			t.Errorf("%s: verdict is %v", name, err)
		}
	}
}

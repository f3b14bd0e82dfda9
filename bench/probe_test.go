//go:build linux

package main

import (
	"io"
	"testing"
	"time"
)

func TestProbeMissesItsTargetForAnySlowClick(t *testing.T) {
	for name, tc := range map[string]struct {
		shown   int
		at, end time.Duration
		met     bool
	}{
		"all showed in time":    {2, 2 * time.Second, time.Minute, true},
		"the last is just sent": {1, 2 * time.Second, 2 * time.Second, true},
		"the first showed late": {2, 5 * time.Second, 5 * time.Second, false},
		"the last never showed": {1, 2 * time.Second, 7 * time.Second, false},
		"none showed, so far":   {0, 2 * time.Second, 2 * time.Second, false},
	} {
		p := &probe{sent: []time.Duration{0, time.Second}, clock: tc.end}
		if err := p.saw(tc.shown, tc.at); err != nil {
			t.Fatal(err)
		}
		r := &report{w: io.Discard}
		p.report(r)
		if err := r.verdict(); (err == nil) != tc.met {
			t.Errorf("%s: verdict is %v", name, err)
		}
	}
}

//go:build linux

package harness

import (
	"testing"
	"time"
)

func TestCPUTimeIsParsedDespiteParenthesesInTheProcessName(t *testing.T) {
	const want = 3750 * time.Millisecond
	got, err := parseCPUTime("42 (a) b c) S 1 42 42 0 -1 4194560 900 0 3 0 250 125 7 7 20 0 5 0")
	if got != want || err != nil {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestParseNamedValueMatchesWholeNames(t *testing.T) {
	const text = `# TYPE hits_total counter
hits_total{status="302"} 1.234567e+06
VmHWM:	   2048 kB
`
	for name, want := range map[string]float64{`hits_total{status="302"}`: 1234567, "VmHWM:": 2048} {
		got, err := ParseNamedValue(text, name)
		if got != want || err != nil {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, want)
		}
	}
	if _, err := ParseNamedValue(text, "hits_total"); err == nil {
		t.Error("a missing series was read as a number")
	}
}

func TestMachineTicksLeaveOutGuestTime(t *testing.T) {
	got := parseMachineTicks("cpu  50 1 20 100 2 0 7 20 9 9\ncpu0 1 1 1 1 1 1 1 1 1 1\n")
	if got.steal != 20 || got.total != 200 {
		t.Errorf("got %v of %v, want 20 of 200", got.steal, got.total)
	}
}

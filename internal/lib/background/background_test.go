package background

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
)

func TestRunReturnsTheErrorOfItsWork(t *testing.T) {
	if err := Run(KeepUp, func() error { return io.EOF }); err != io.EOF { //nolint:errorlint // It must not be wrapped.
		t.Errorf("Run returned %v", err)
	}
}

func TestPanicReachesTheCallerWithItsStack(t *testing.T) {
	defer func() {
		cause := fmt.Sprint(recover())
		if !strings.HasPrefix(cause, "broken") || !strings.Contains(cause, "failingWork") {
			t.Errorf("the caller recovered %q", cause)
		}
	}()
	_ = Run(KeepUp, failingWork)
}

func failingWork() error { panic("broken") }

func TestReserveProcsOnlyRaisesAValueThatNobodyChose(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	tests := []struct {
		variable     string
		before, want int
	}{
		{"", 1, minProcs},
		{"", 2 * minProcs, 2 * minProcs},
		{"1", 1, 1},
	}
	for _, test := range tests {
		t.Setenv("GOMAXPROCS", test.variable)
		runtime.GOMAXPROCS(test.before)
		ReserveProcs()
		if got := runtime.GOMAXPROCS(0); got != test.want {
			t.Errorf("%+v: GOMAXPROCS = %d", test, got)
		}
	}
}

package load

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWrkOutputTriggersTheHooksAndGivesAResult(t *testing.T) {
	const output = `START
Running 10s test @ http://127.0.0.1:8080
Requests/sec:  50000.00
RESULT responses=500010 bad_statuses=10 socket_errors=2 elapsed_us=10000000 p99_us=2500 slowest_us=9000 cpu_us=7000000
`
	var calls []string
	hook := func(name string) func() error {
		return func() error {
			calls = append(calls, name)
			return nil
		}
	}
	got, err := ReadWrkOutput(strings.NewReader(output), hook("ready"), hook("done"))
	if err != nil {
		t.Fatal(err)
	}

	want := Result{
		Responses:    500010,
		BadStatuses:  10,
		SocketErrors: 2,
		Elapsed:      10 * time.Second,
		P99:          2500 * time.Microsecond,
		Slowest:      9 * time.Millisecond,
		GeneratorCPU: 7 * time.Second,
	}
	if got != want || got.Rate() != 50000 {
		t.Errorf("got %#v at %v a second, want %#v at 50000", got, got.Rate(), want)
	}
	if !slices.Equal(calls, []string{"ready", "done"}) {
		t.Errorf("calls were %v, want ready and done", calls)
	}
}

func TestWrkOutputWithoutResponsesIsAnError(t *testing.T) {
	noop := func() error { return nil }
	for _, output := range []string{
		"unable to connect to 127.0.0.1:8080 Connection refused\n",
		"START\nRESULT responses=12\n",
		"START\nRESULT responses=0 bad_statuses=0 socket_errors=64 " +
			"elapsed_us=1000000 p99_us=0 slowest_us=0 cpu_us=10\n",
	} {
		if _, err := ReadWrkOutput(strings.NewReader(output), noop, noop); err == nil {
			t.Errorf("%q was accepted", output)
		}
	}
}

//go:build linux

package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestWrkOutputStartsAndStopsTheServerAndGivesASample(t *testing.T) {
	const output = `START
Running 10s test @ http://127.0.0.1:8080
Requests/sec:  50000.00
RESULT answers=500010 refused=10 socket_errors=2 elapsed_us=10000000 p99_us=2500 slowest_us=9000 cpu_us=7000000
`
	var calls []string
	note := func(call string) func() error {
		return func() error { calls = append(calls, call); return nil }
	}
	got, err := followWrk(strings.NewReader(output), note("start"), note("stop"))
	if err != nil {
		t.Fatal(err)
	}

	want := sample{
		answers: 500010, refused: 10, socketErrors: 2,
		elapsed: 10 * time.Second, p99: 2500 * time.Microsecond, slowest: 9 * time.Millisecond,
		loadCPU: 7 * time.Second,
	}
	if got != want || got.rate() != 50000 {
		t.Errorf("got %#v at %v a second, want %#v at 50000", got, got.rate(), want)
	}
	if !slices.Equal(calls, []string{"start", "stop"}) {
		t.Errorf("calls were %v, want start and stop", calls)
	}
}

func TestWrkOutputWithoutAnswersIsAnError(t *testing.T) {
	nothing := func() error { return nil }
	for _, output := range []string{
		"unable to connect to 127.0.0.1:8080 Connection refused\n",
		"START\nRESULT answers=12\n",
		"START\nRESULT answers=0 refused=0 socket_errors=64 elapsed_us=1000000 p99_us=0 slowest_us=0 cpu_us=10\n",
	} {
		if _, err := followWrk(strings.NewReader(output), nothing, nothing); err == nil {
			t.Errorf("%q was accepted", output)
		}
	}
}

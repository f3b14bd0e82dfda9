//go:build unix

package pace

import (
	"io"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

func useOneCore(t *testing.T) {
	previous := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { runtime.GOMAXPROCS(previous) })
}

func TestYieldLetsAWaitingRequestRunFirst(t *testing.T) {
	useOneCore(t)

	// Each byte in the pipe stands for a request, and the goroutine for the server.
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	served := make(chan struct{}, 1)
	go func() {
		for {
			if _, err := io.ReadFull(r, make([]byte, 1)); err != nil {
				return
			}
			served <- struct{}{}
		}
	}()

	const requests = 200
	servedFirst := 0
	for range requests {
		if _, err := w.Write([]byte{0}); err != nil {
			t.Fatal(err)
		}
		Yield(time.Hour)
		if len(served) > 0 {
			servedFirst++
		}
		// Waiting here keeps one stall of the server's thread from affecting the following requests.
		<-served
	}
	// Without Yield, no request would run first. With it a few still do not, as the scheduler guarantees no order.
	if servedFirst < requests*9/10 {
		t.Errorf("%d of %d requests ran first", servedFirst, requests)
	}
}

func TestStepReturnsEvenIfTheCoreIsNeverIdle(t *testing.T) {
	useOneCore(t)
	var done atomic.Bool
	defer done.Store(true)
	go func() {
		for !done.Load() {
			runtime.Gosched()
		}
	}()

	p := NewLowPriority()
	p.sliceStart = p.sliceStart.Add(-time.Hour)
	p.Step()
	if time.Since(p.sliceStart) >= time.Hour {
		t.Error("the pacer did not pause")
	}
}

func TestLongJobYieldsLessUnlessItHasLowPriority(t *testing.T) {
	useOneCore(t)

	newJob := New()
	newJob.rampStart = newJob.rampStart.Add(time.Hour) // It stays new however slowly the test runs.
	if got := newJob.pauseRatio(); got < maxPauseRatio {
		t.Errorf("a new job has the pause ratio %v; want at least %v", got, maxPauseRatio)
	}

	longJob := New()
	longJob.rampStart = longJob.rampStart.Add(-rampDuration)
	if got := longJob.pauseRatio(); got != minPauseRatio {
		t.Errorf("a long job has the pause ratio %v; want %v", got, minPauseRatio)
	}

	if got := NewLowPriority().pauseRatio(); got != maxPauseRatio {
		t.Errorf("a job of low priority has the pause ratio %v; want %v", got, maxPauseRatio)
	}
}

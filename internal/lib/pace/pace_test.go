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

func oneCore(t *testing.T) {
	before := runtime.GOMAXPROCS(1)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
}

func TestRequestThatHasArrivedGoesFirst(t *testing.T) {
	oneCore(t)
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
	// Without GiveWay none would. Not all do, since the scheduler promises no order.
	const requests = 200
	first := 0
	for range requests {
		if _, err := w.Write([]byte{0}); err != nil {
			t.Fatal(err)
		}
		if Yield(time.Hour); len(served) > 0 {
			first++
		}
		<-served // or else one pause of the reader's thread would spoil many rounds
	}
	if first < requests*9/10 {
		t.Errorf("%d of %d requests went first", first, requests)
	}
}

func TestWorkGoesOnThoughTheCoreIsNeverFree(t *testing.T) {
	oneCore(t)
	var over atomic.Bool
	defer over.Store(true)
	go func() {
		for !over.Load() {
			runtime.Gosched()
		}
	}()
	p := NewLowPriority()
	p.since = p.since.Add(-time.Hour)
	if p.Step(); time.Since(p.since) >= time.Hour {
		t.Error("the pacer did not pause")
	}
}

func TestLongJobGivesWayLessUnlessItIsPatient(t *testing.T) {
	oneCore(t)
	fresh, old := New(), New()
	old.begun = old.begun.Add(-rushAfter)
	fresh.begun = fresh.begun.Add(time.Hour) // however slow the test
	if fresh.rest() < mostRest || old.rest() != leastRest || NewLowPriority().rest() != mostRest {
		t.Errorf("the rests are %v when fresh, %v when old and %v when patient", fresh.rest(), old.rest(), NewLowPriority().rest())
	}
}

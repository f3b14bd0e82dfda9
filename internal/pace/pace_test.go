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
	var served atomic.Int64
	go func() {
		for {
			if _, err := io.ReadFull(r, make([]byte, 1)); err != nil {
				return
			}
			served.Add(1)
		}
	}()
	// Without GiveWay none would. Not all do, since the scheduler promises no order.
	const requests = 200
	first := 0
	for sent := int64(1); sent <= requests; sent++ {
		if _, err := w.Write([]byte{0}); err != nil {
			t.Fatal(err)
		}
		if GiveWay(time.Hour); served.Load() == sent {
			first++
		}
	}
	if first < requests*3/4 {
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
	p := NewPatient()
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
	if fresh.rest() < mostRest || old.rest() != leastRest || NewPatient().rest() != mostRest {
		t.Errorf("the rests are %v when fresh, %v when old and %v when patient", fresh.rest(), old.rest(), NewPatient().rest())
	}
}

package percpu

import (
	"runtime"
	"sync"
	"testing"
)

func TestCounterLosesNoIncrementOnAnyNumberOfCores(t *testing.T) {
	const (
		goroutines = 8
		increments = 10_000
	)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 2, 32} {
		runtime.GOMAXPROCS(cores)
		counter := NewCounter()
		runtime.GOMAXPROCS(4) // The number may change while the process runs, as a container's limit does.

		var group sync.WaitGroup
		for range goroutines {
			group.Go(func() {
				for range increments {
					counter.Inc()
				}
			})
		}
		group.Wait()
		if got := counter.Value(); got != goroutines*increments {
			t.Errorf("a counter for %d cores is at %d; want %d", cores, got, goroutines*increments)
		}
	}
}

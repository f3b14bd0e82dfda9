package passwords

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"atajo/internal/core/errs"
)

func TestHashQueueLimitsItsCPUAndRejectsAFlood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const (
			cost    = 40 * time.Millisecond
			share   = 4
			callers = 3 * maxQueued
		)
		var (
			all                    sync.WaitGroup
			hashed, rejectedAtOnce atomic.Int64
		)
		queue := newHashQueue(share)
		start := time.Now()
		for range callers {
			all.Go(func() {
				err := queue.runFor(t.Context(), source{}, func() {
					hashed.Add(1)
					time.Sleep(cost)
				})
				if err != nil && errs.KindOf(err) != errs.KindRateLimited {
					t.Error(err)
				}
				if err != nil && time.Since(start) == 0 {
					rejectedAtOnce.Add(1)
				}
			})
		}
		all.Wait()
		want := int64(queueTimeout/(share*cost)) + 1
		if hashed.Load() != want || rejectedAtOnce.Load() != callers-maxQueued {
			t.Errorf("%d hashes ran, want %d; %d were rejected at once", hashed.Load(), want, rejectedAtOnce.Load())
		}
		if err := queue.run(t.Context(), func() {}); err != nil {
			t.Errorf("after the flood: %v", err)
		}
	})
}

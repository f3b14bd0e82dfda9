package manage

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"atajo/internal/core/errs"
)

func TestHashingTakesItsShareAndTurnsTheRestAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const cost, share, callers = 40 * time.Millisecond, 4, 3 * hashQueue
		var (
			all                   sync.WaitGroup
			hashed, refusedAtOnce atomic.Int64
		)
		h, begun := newHashing(share), time.Now()
		for range callers {
			all.Go(func() {
				err := h.do(t.Context(), func() { hashed.Add(1); time.Sleep(cost) })
				if err != nil && errs.KindOf(err) != errs.KindRateLimited {
					t.Error(err)
				}
				if err != nil && time.Since(begun) == 0 {
					refusedAtOnce.Add(1)
				}
			})
		}
		all.Wait()
		if want := int64(hashPatience/(share*cost)) + 1; hashed.Load() != want || refusedAtOnce.Load() != callers-hashQueue {
			t.Errorf("%d hashes ran, want %d; %d were refused at once", hashed.Load(), want, refusedAtOnce.Load())
		}
		if err := h.do(t.Context(), func() {}); err != nil {
			t.Errorf("after the flood: %v", err)
		}
	})
}

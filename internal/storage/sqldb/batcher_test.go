package sqldb

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestFlushesAreKeptApartOnlyWhileTheServerIsBusy(t *testing.T) {
	// A call arrives every 3 ms. The clock is simulated.
	for busy, want := range map[bool][]int{false: {1, 1, 1, 1, 1, 1, 1}, true: {1, 3, 3}} {
		synctest.Test(t, func(t *testing.T) {
			b := batcher[int]{isBusy: func() bool { return busy }}
			var sizes []int
			flush := func(ctx context.Context, items []int) error {
				sizes = append(sizes, len(items))
				return ctx.Err()
			}
			var calls sync.WaitGroup
			for i := range 7 {
				calls.Go(func() { _ = b.submit(t.Context(), []int{i}, flush) })
				time.Sleep(3 * time.Millisecond)
			}
			calls.Wait()
			if !slices.Equal(sizes, want) {
				t.Errorf("with busy = %t, the flushes have the sizes %v; want %v", busy, sizes, want)
			}
		})
	}
}

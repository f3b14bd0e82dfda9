package sqldb

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestUsersTakeTurnsAtTheScanSlots(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &engine{scanSlots: make(chan struct{}, 1), userScans: newUserScans()}
		var (
			scans sync.WaitGroup
			order []int64 // guarded by the slot
		)
		for _, user := range []int64{1, 1, 1, 2} {
			scans.Go(func() {
				err := e.runScan(WithScanUser(t.Context(), user), func(ctx context.Context, sc *scan) error {
					err := sc.advance(ctx, firstChunkSize)
					order = append(order, user)
					time.Sleep(time.Second) // on synctest's fake clock
					return err
				})
				if err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		scans.Wait()
		if want := []int64{1, 2, 1, 1}; !slices.Equal(order, want) {
			t.Errorf("the users scanned in the order %v; want %v", order, want)
		}
	})
}

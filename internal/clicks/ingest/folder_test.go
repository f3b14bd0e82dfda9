package ingest

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestFolderEmptiesAPendingShard(t *testing.T) {
	r := newRig(t, roomy)
	r.click(3)
	r.run()()
	pending := func() int {
		shards, err := r.store.PendingShards(t.Context())
		r.check(err)
		return len(shards)
	}
	before := pending()

	ctx, cancel := context.WithCancel(t.Context())
	var folding sync.WaitGroup
	defer folding.Wait()
	defer cancel()
	folder := NewFolder(r.store, r.config.Log)
	folder.ripeness = 0
	folding.Go(func() { _ = folder.round(ctx) })
	eventually(t, "a shard is folded", func() bool { return pending() < before })
}

func TestPacedWorkRests(t *testing.T) {
	tests := []struct {
		name          string
		steps         int
		err           error
		atLeast, want time.Duration
	}{
		{"in proportion to its steps", 3, nil, 0, 3 * (1 + restFactor) * time.Second},
		{"for the rest of its time", 1, nil, time.Minute, time.Minute},
		{"after a failure too", 3, errSinkDown, time.Minute, time.Minute},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				begun, left := time.Now(), test.steps
				err := paced(t.Context(), test.atLeast, func(context.Context) (bool, error) {
					time.Sleep(time.Second) // of the fake clock
					left--
					return left > 0, test.err
				})
				if took := time.Since(begun); took != test.want || !errors.Is(err, test.err) {
					t.Errorf("took %v, %v; want %v, %v", took, err, test.want, test.err)
				}
			})
		})
	}
}

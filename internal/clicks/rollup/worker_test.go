package rollup

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/testutil/dbtest"
)

func TestFolderEmptiesAPendingShard(t *testing.T) {
	db := dbtest.Open(t)
	l := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
	dbtest.Record(t, db, []click.Click{{Route: &l.Route, At: time.Now().Unix()}})
	pending := func() int {
		shards, err := db.Rollups.PendingShards(t.Context())
		check(t, err)
		return len(shards)
	}
	before := pending()

	ctx, cancel := context.WithCancel(t.Context())
	var folding sync.WaitGroup
	defer folding.Wait()
	defer cancel()
	folder := NewWorker(db, slog.New(slog.DiscardHandler))
	folder.ripeness = 0
	folding.Go(func() { _ = folder.round(ctx) })
	deadline := time.Now().Add(10 * time.Second)
	for pending() >= before {
		if time.Now().After(deadline) {
			t.Fatal("no shard was rolled up")
		}
		time.Sleep(10 * time.Millisecond)
	}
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
		{"after a failure too", 3, errors.New("the database is down"), time.Minute, time.Minute},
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

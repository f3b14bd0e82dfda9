package dbtest

import (
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/storage/sqldb" //nolint:depguard // only tests import this package
)

// EncodeBatches returns clicks as encoded batches.
func EncodeBatches(installation string, sealedAt time.Time, clicks []click.Click) [][]byte {
	sealer := click.NewBatcher(installation)
	for _, c := range clicks {
		sealer.Add(c)
	}
	return sealer.Flush(sealedAt, func() {})
}

// Batches returns clicks as batches that are ready to be recorded.
func Batches(t testing.TB, sealedAt time.Time, clicks []click.Click) (batches []*click.Batch) {
	t.Helper()
	for _, data := range EncodeBatches("test", sealedAt, clicks) {
		batch, err := click.DecodeBatch(data)
		if err != nil {
			t.Fatal(err)
		}
		batches = append(batches, batch)
	}
	return batches
}

// Record stores clicks, which are then pending.
func Record(t testing.TB, s *sqldb.DB, clicks []click.Click) {
	t.Helper()
	if _, err := s.Clicks.Record(t.Context(), Batches(t, time.Now(), clicks)); err != nil {
		t.Fatal(err)
	}
}

// SummarizeAll makes the summaries of the days that ended by the given time.
func SummarizeAll(t testing.TB, s *sqldb.DB, before time.Time) {
	t.Helper()
	for more := true; more; {
		var err error
		if more, err = s.Rollups.SummarizeDays(t.Context(), before); err != nil {
			t.Fatal(err)
		}
	}
}

// RollUpAll folds the pending clicks. Any goroutine may call it.
func RollUpAll(t testing.TB, s *sqldb.DB) {
	t.Helper()
	shards, err := s.Rollups.PendingShards(t.Context())
	for _, shard := range shards {
		for more := true; more && err == nil; {
			more, err = s.Rollups.RollUp(t.Context(), shard)
		}
	}
	if err != nil {
		t.Error(err)
	}
}

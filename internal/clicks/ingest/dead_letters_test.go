package ingest

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"atajo/internal/storage/spool"
)

func TestBatchThatCannotBeDeadLetteredCountsAsDropped(t *testing.T) {
	f := newFixture(t, largeSpool)
	dir := t.TempDir()
	broken, err := spool.Open(dir, largeSpool)
	must(t, err)
	deadLetters := NewDeadLetters(broken, slog.New(slog.DiscardHandler), f.config.Metrics)
	deadLetters.Add(f.validBatch(2), errors.New("a reason"))

	aside := filepath.Join(dir, "aside")
	must(t, os.RemoveAll(aside))
	must(t, os.WriteFile(aside, nil, 0o600))
	deadLetters.Add(f.validBatch(5), errors.New("a reason"))

	if got := f.counter("atajo_clicks_dropped_total"); got != 5 {
		t.Errorf("%d clicks count as dropped; want 5", got)
	}
}

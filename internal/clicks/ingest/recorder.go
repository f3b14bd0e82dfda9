package ingest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/click"
	"atajo/internal/lib/background"
	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
)

// maxTransactionEntries keeps a transaction short, since on SQLite every other write waits for it.
const maxTransactionEntries = 3000

// These errors are reasons for dead-lettering a batch. They appear only in the log.
var (
	errOtherInstallation = errors.New("it belongs to another installation")
	errTooOld            = errors.New(
		"it may be a duplicate: newer batches from its node were counted over 14 days ago")
)

// Recorder is the Sink that writes batches to the database. A batch that is delivered twice counts once, because
// the database keeps a ledger of the batch IDs that it has recorded.
type Recorder struct {
	db             *sqldb.DB
	deadLetters    *DeadLetters
	recordedClicks prometheus.Counter
}

// NewRecorder returns a Recorder that keeps unusable batches in the dead-letter directory of the given spool.
func NewRecorder(db *sqldb.DB, deadLetters *spool.Spool, log *slog.Logger, metrics prometheus.Registerer) *Recorder {
	return &Recorder{
		db:             db,
		deadLetters:    NewDeadLetters(deadLetters, log, metrics),
		recordedClicks: recordedClickCounter(metrics),
	}
}

// Deliver records the encoded batches, each whole or not at all. A batch that can never be recorded is not an error: it
// is dead-lettered, so that it does not block the batches behind it.
func (r *Recorder) Deliver(ctx context.Context, encoded [][]byte) error {
	return background.Run(background.KeepUp, func() error { return r.deliver(ctx, encoded) })
}

func (r *Recorder) deliver(ctx context.Context, encoded [][]byte) error {
	var batches []*click.Batch
	indexOf := map[*click.Batch]int{} // where each batch is in encoded
	rejected := map[int]error{}       // why a batch cannot be recorded, by its index in encoded

	for i, data := range encoded {
		batch, err := r.decode(data)
		if err != nil {
			rejected[i] = err
			continue
		}
		batches = append(batches, batch)
		indexOf[batch] = i
	}

	for len(batches) > 0 {
		count := fitInTransaction(batches)
		recorded, err := r.db.Clicks.Record(ctx, batches[:count])
		if err != nil {
			return err
		}
		r.recordedClicks.Add(float64(recorded.Clicks))
		for _, batch := range recorded.TooOld {
			rejected[indexOf[batch]] = errTooOld
		}
		batches = batches[count:]
	}

	// Dead-lettering comes last, when the delivery can no longer fail. Otherwise every retry during a database
	// outage would store the same batches again.
	for i, reason := range rejected {
		r.deadLetters.Add(encoded[i], reason)
	}
	return nil
}

// fitInTransaction returns how many of the first batches to record together, which is at least one.
func fitInTransaction(batches []*click.Batch) int {
	entries := 0
	for i, batch := range batches {
		entries += len(batch.Entries)
		if i > 0 && entries > maxTransactionEntries {
			return i
		}
	}
	return len(batches)
}

// decode decodes a batch, and checks that it belongs to this installation.
func (r *Recorder) decode(data []byte) (*click.Batch, error) {
	batch, err := click.DecodeBatch(data)
	if err != nil {
		return nil, fmt.Errorf("it cannot be decoded: %w", err)
	}
	if batch.Installation != r.db.Installation().ID {
		return nil, errOtherInstallation
	}
	return batch, nil
}

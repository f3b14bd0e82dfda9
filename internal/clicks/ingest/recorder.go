package ingest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/click"
	"atajo/internal/lib/pace"
	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
)

// Recorder is the Sink that counts batches in the database, each of them once.
type Recorder struct {
	store   *sqldb.DB
	spool   *spool.Spool
	log     *slog.Logger
	metrics *recorderMetrics
}

// NewRecorder returns a Recorder that sets unusable batches aside in the spool's folder.
func NewRecorder(s *sqldb.DB, aside *spool.Spool, log *slog.Logger, metrics prometheus.Registerer) *Recorder {
	return &Recorder{store: s, spool: aside, log: log, metrics: newRecorderMetrics(metrics)}
}

// Deliver records the batches. One that can never be recorded is set aside,
// so that it blocks nothing.
func (r *Recorder) Deliver(ctx context.Context, encoded [][]byte) error {
	var batches []*click.Batch
	indexes, refused := map[*click.Batch]int{}, map[int]error{}
	pacer := pace.New()
	for i, data := range encoded {
		pacer.Step()
		batch, err := r.decode(data)
		if err != nil {
			refused[i] = err
			continue
		}
		batches, indexes[batch] = append(batches, batch), i
	}
	if len(batches) > 0 {
		recorded, err := r.store.Clicks.Record(ctx, batches)
		if err != nil {
			return err
		}
		r.metrics.recorded.Add(float64(recorded.Clicks))
		for _, batch := range recorded.TooOld {
			refused[indexes[batch]] = errors.New("later batches of its node were counted over 14 days ago, and so it may have been")
		}
	}
	// Only now, or each retry during an outage would set them aside again.
	for i, reason := range refused {
		r.metrics.setAside.Inc()
		r.log.Warn("a click batch is set aside", "reason", errors.Join(reason, r.spool.DeadLetter(encoded[i])))
	}
	return nil
}

func (r *Recorder) decode(data []byte) (*click.Batch, error) {
	batch, err := click.DecodeBatch(data)
	switch {
	case err != nil:
		return nil, fmt.Errorf("it cannot be decoded: %w", err)
	case batch.Installation != r.store.Installation().ID:
		return nil, errors.New("it belongs to another installation")
	}
	return batch, nil
}

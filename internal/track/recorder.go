package track

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/click"
	"atajo/internal/pace"
	"atajo/internal/spool"
	"atajo/internal/store"
)

// Recorder is the Sink that counts batches in the database, each of them once.
type Recorder struct {
	store   *store.Store
	spool   *spool.Spool
	log     *slog.Logger
	metrics *recorderMetrics
}

// NewRecorder returns a Recorder that sets unusable batches aside in the spool's folder.
func NewRecorder(s *store.Store, aside *spool.Spool, log *slog.Logger, metrics prometheus.Registerer) *Recorder {
	return &Recorder{store: s, spool: aside, log: log, metrics: newRecorderMetrics(metrics)}
}

// Deliver records the batches. One that can never be recorded is set aside,
// so that it blocks nothing.
func (r *Recorder) Deliver(ctx context.Context, encoded [][]byte) error {
	var batches []*click.Batch
	refused := map[int]error{}
	pacer := pace.New()
	for i, data := range encoded {
		pacer.Step()
		if batch, err := r.admit(data); err != nil {
			refused[i] = err
		} else {
			batches = append(batches, batch)
		}
	}
	if len(batches) > 0 {
		clicks, err := r.store.RecordBatches(ctx, batches)
		if err != nil {
			return err
		}
		r.metrics.recorded.Add(float64(clicks))
	}
	// Only now, or each retry during an outage would set them aside again.
	for i, reason := range refused {
		r.metrics.setAside.Inc()
		r.log.Warn("a click batch is set aside", "reason", errors.Join(reason, r.spool.SetAside(encoded[i])))
	}
	return nil
}

func (r *Recorder) admit(data []byte) (*click.Batch, error) {
	batch, err := click.DecodeBatch(data)
	switch {
	case err != nil:
		return nil, fmt.Errorf("it cannot be decoded: %w", err)
	case batch.Installation != r.store.Installation().ID:
		return nil, errors.New("it belongs to another installation")
	case time.Since(batch.SealedAt) > store.LedgerMemory:
		return nil, errors.New("it is too old to tell whether it was counted")
	}
	return batch, nil
}

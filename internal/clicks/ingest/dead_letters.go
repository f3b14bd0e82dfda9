package ingest

import (
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/click"
	"atajo/internal/storage/spool"
)

// DeadLetters keeps the batches that can never be delivered, for an operator to inspect. It is safe for concurrent
// use, and several may share a spool and a Registerer.
type DeadLetters struct {
	spool         *spool.Spool
	log           *slog.Logger
	batches       prometheus.Counter
	droppedClicks prometheus.Counter
}

// NewDeadLetters returns DeadLetters that use the dead-letter directory of the given spool.
func NewDeadLetters(s *spool.Spool, log *slog.Logger, metrics prometheus.Registerer) *DeadLetters {
	return &DeadLetters{
		spool:         s,
		log:           log,
		batches:       deadLetterCounter(metrics),
		droppedClicks: droppedClickCounter(metrics),
	}
}

// Add saves an encoded batch, and logs why. If the batch cannot be saved, its clicks count as dropped. Trying again
// instead would let a full disk block all the batches behind it.
func (d *DeadLetters) Add(data []byte, reason error) {
	d.batches.Inc()
	err := d.spool.DeadLetter(data)
	if err == nil {
		d.log.Warn("a click batch is set aside", "reason", reason)
		return
	}
	clicks := clicksIn(data)
	d.droppedClicks.Add(float64(clicks))
	d.log.Error("a click batch is dropped, because it cannot be set aside",
		"reason", reason, "clicks", clicks, "error", err)
}

// clicksIn returns the number of clicks in an encoded batch, or 0 if it cannot be decoded.
func clicksIn(data []byte) int64 {
	batch, err := click.DecodeBatch(data)
	if err != nil {
		return 0
	}
	return batch.Clicks()
}

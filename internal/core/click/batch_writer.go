package click

import (
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// batchWriter packs encoded aggregates into batches of at most MaxBatchBytes.
type batchWriter struct {
	installation string
	producer     int64

	open   []byte   // the batch that is being filled; its memory is reused
	closed [][]byte // the finished batches, each in memory of its own
}

// write adds an aggregate to the open batch, or to a new batch if it does not
// fit. body is the encoded aggregate without its subject field, and closedAt is
// the time that a new batch gets in its header.
func (w *batchWriter) write(subject Subject, body []byte, closedAt time.Time) {
	var buf [maxIntFieldBytes]byte
	subjectField := appendInt(buf[:0], fieldAggregateSubject, int64(protowire.EncodeZigZag(int64(subject))))
	size := len(subjectField) + len(body)

	if len(w.open)+protowire.SizeTag(fieldBatchAggregate)+protowire.SizeBytes(size) > MaxBatchBytes {
		w.closeBatch()
	}
	if len(w.open) == 0 {
		w.writeHeader(closedAt)
	}
	w.open = appendLengthPrefix(w.open, fieldBatchAggregate, size)
	w.open = append(w.open, subjectField...)
	w.open = append(w.open, body...)
}

func (w *batchWriter) writeHeader(closedAt time.Time) {
	id := newBatchID(closedAt)
	w.open = appendInt(w.open, fieldBatchVersion, formatVersion)
	w.open = appendBytes(w.open, fieldBatchID, id[:])
	w.open = appendString(w.open, fieldBatchInstallation, w.installation)
	w.open = appendInt(w.open, fieldBatchProducer, w.producer)
	w.open = appendInt(w.open, fieldBatchClosedAt, closedAt.UnixMilli())
}

func (w *batchWriter) closeBatch() {
	w.closed = append(w.closed, slices.Clone(w.open))
	w.open = w.open[:0]
}

// finish returns all batches that were written since the last call. The caller
// owns them.
func (w *batchWriter) finish() [][]byte {
	if len(w.open) > 0 {
		w.closeBatch()
	}
	batches := w.closed
	w.closed = nil
	return batches
}

package click

import (
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// maxHeaderBytes is at least what a batch adds to a single aggregate.
const maxHeaderBytes = 128

// batchWriter packs encoded aggregates into batches of at most maxBytes.
type batchWriter struct {
	installation string
	producer     int64
	maxBytes     int

	open   []byte   // the batch that is being filled; its memory is reused
	closed [][]byte // the finished batches, each in memory of its own
}

// write adds an aggregate to the open batch, or to a new batch if it does not
// fit. body is the encoded aggregate without its subject field, and closedAt is
// the time that a new batch gets in its header.
func (w *batchWriter) write(subject Subject, body []byte, closedAt time.Time) {
	if maxHeaderBytes+len(body) > w.maxBytes && w.writeHalves(subject, body, closedAt) {
		return
	}
	var buf [maxIntFieldBytes]byte
	subjectField := appendInt(buf[:0], fieldAggregateSubject, int64(protowire.EncodeZigZag(int64(subject))))
	size := len(subjectField) + len(body)

	sizeInBatch := protowire.SizeTag(fieldBatchAggregate) + protowire.SizeBytes(size)
	if len(w.open) > 0 && len(w.open)+sizeInBatch > w.maxBytes {
		w.closeBatch()
	}
	if len(w.open) == 0 {
		w.writeHeader(closedAt)
	}
	w.open = appendLengthPrefix(w.open, fieldBatchAggregate, size)
	w.open = append(w.open, subjectField...)
	w.open = append(w.open, body...)
}

// writeHalves is write for an aggregate that is too large for any batch. It returns
// false if the aggregate cannot be split.
func (w *batchWriter) writeHalves(subject Subject, body []byte, closedAt time.Time) bool {
	entry, err := decodeEntry(body)
	if err != nil {
		return false
	}
	halves, ok := entry.split()
	if !ok {
		return false
	}
	for _, half := range halves {
		w.write(subject, half.Aggregate, closedAt)
	}
	return true
}

func (w *batchWriter) writeHeader(closedAt time.Time) {
	header := Batch{ID: newBatchID(closedAt), Installation: w.installation, Producer: w.producer, ClosedAt: closedAt}
	w.open = header.appendHeader(w.open)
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

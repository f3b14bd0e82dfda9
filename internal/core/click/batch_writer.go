package click

import (
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// maxHeaderBytes is at least what a batch adds to a single aggregate.
	maxHeaderBytes = 128
	// maxEntryPrefixBytes is the part of that which each aggregate has: a tag, a length and a subject.
	maxEntryPrefixBytes = 16
)

// batchWriter packs encoded aggregates into batches of at most maxBytes.
type batchWriter struct {
	installation string
	producer     int64
	maxBytes     int

	// clickBytes is the most that a click adds to a block, besides its group and new names.
	clickBytes int

	block  blockBuilder // the single clicks of the open batch
	open   []byte       // the batch that is being filled; its memory is reused
	closed [][]byte     // the finished batches, each in memory of its own
}

// write adds an aggregate to the open batch, or to a new batch if it does not
// fit. body is the encoded aggregate without its subject field, and closedAt is
// the time that a new batch gets in its header.
func (w *batchWriter) write(subject Subject, body []byte, closedAt time.Time) {
	if maxHeaderBytes+len(body) > w.maxBytes && w.writeHalves(subject, body, closedAt) {
		return
	}
	if len(body) > w.room() {
		w.closeBatch()
	}
	w.appendAggregate(subject, body, closedAt)
}

// writeWithClicks is write for a link's aggregate and the clicks that it counts, which it
// may reorder. It returns false, and writes nothing, if several clicks are too large for
// any batch.
func (w *batchWriter) writeWithClicks(source Source, body []byte, clicks []packedClick, closedAt time.Time) bool {
	groups := sortByTarget(clicks)
	bytes := len(body) + groups*maxGroupBytes + len(clicks)*w.clickBytes
	fits := func() bool { return w.block.newNamesFit(clicks, w.room()-bytes) }
	if !fits() {
		w.closeBatch()
		if len(clicks) > 1 && !fits() {
			return false
		}
	}
	w.appendAggregate(OfLink(source.Link), body, closedAt)
	for i := range clicks {
		w.block.add(source, &clicks[i])
	}
	return true
}

// room returns the size of the largest aggregate that certainly fits in the open batch.
func (w *batchWriter) room() int {
	used := max(len(w.open), maxHeaderBytes-maxEntryPrefixBytes)
	return w.maxBytes - used - maxEntryPrefixBytes - w.block.maxBytes(w.clickBytes)
}

func (w *batchWriter) appendAggregate(subject Subject, body []byte, closedAt time.Time) {
	var buf [maxIntFieldBytes]byte
	subjectField := appendInt(buf[:0], fieldAggregateSubject, int64(protowire.EncodeZigZag(int64(subject))))
	size := len(subjectField) + len(body)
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

// closeBatch finishes the open batch, unless it is empty.
func (w *batchWriter) closeBatch() {
	if len(w.open) == 0 {
		return
	}
	if w.block.len() > 0 {
		w.open = appendBytes(w.open, fieldBatchBlock, w.block.finish())
	}
	w.closed = append(w.closed, slices.Clone(w.open))
	w.open = w.open[:0]
}

// finish returns all batches that were written since the last call. The caller
// owns them.
func (w *batchWriter) finish() [][]byte {
	w.closeBatch()
	batches := w.closed
	w.closed = nil
	return batches
}

package click

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"time"
)

const (
	// formatVersion is raised only for a change that older readers would misread.
	// Adding a field is not such a change.
	formatVersion = 1

	// MaxBatchBytes is the size limit of an encoded batch. It is well below Kafka's
	// default limit for a message.
	MaxBatchBytes = 512 * 1000
	// MinBatchBytes is the size below which batches are not worth making smaller,
	// because they are then mostly their header.
	MinBatchBytes = 512
)

// BatchID identifies a batch. It consists of the time at which the batch was
// closed, in big-endian Unix milliseconds, followed by random bytes. IDs
// therefore sort by age.
type BatchID [16]byte

// batchIDTimeBytes is how many bytes of a BatchID hold the time.
const batchIDTimeBytes = 6

// FirstBatchID returns the lowest ID that a batch closed at t can have.
func FirstBatchID(t time.Time) BatchID {
	var id BatchID
	binary.BigEndian.PutUint64(id[:], uint64(t.UnixMilli())<<(64-8*batchIDTimeBytes))
	return id
}

// ClosedAt returns the time with which the ID begins.
func (id BatchID) ClosedAt() time.Time {
	return time.UnixMilli(int64(binary.BigEndian.Uint64(id[:]) >> (64 - 8*batchIDTimeBytes)))
}

func newBatchID(closedAt time.Time) BatchID {
	id := FirstBatchID(closedAt)
	_, _ = rand.Read(id[batchIDTimeBytes:]) // crypto/rand.Read never fails.
	return id
}

// Batch is a decoded batch of clicks. A batch is the unit that is spooled,
// shipped, and recorded exactly once.
type Batch struct {
	ID           BatchID
	Installation string
	// Producer is a random number that identifies one run of one node. The batches
	// of a producer have rising IDs. Producer is 0 in batches from releases that do
	// not write the field.
	Producer int64
	ClosedAt time.Time
	// Parents lists the batches that this one is a part of, from the original batch
	// to the one that it is a half of. It is empty unless Split made the batch.
	Parents []BatchID
	Entries []Entry
	// Block holds, one by one, exactly the clicks that the entries of links count. It is
	// nil if there are none, or if the producer keeps no single clicks.
	Block *Block
}

// Clicks returns the number of clicks in the batch. It sums only the entries of
// links, because the other entries count the same clicks again.
func (b *Batch) Clicks() int64 {
	var clicks int64
	for _, entry := range b.Entries {
		if _, isLink := entry.Subject.Link(); isLink {
			clicks += entry.Clicks
		}
	}
	return clicks
}

// Encode returns the encoding of the batch.
func (b *Batch) Encode() []byte {
	data := b.appendHeader(nil)
	for _, entry := range b.Entries {
		data = entry.Append(data)
	}
	if b.Block != nil {
		data = appendBytes(data, fieldBatchBlock, b.Block.Bytes())
	}
	return data
}

// appendHeader appends every field of the batch except its entries and its block.
func (b *Batch) appendHeader(data []byte) []byte {
	data = appendInt(data, fieldBatchVersion, formatVersion)
	data = appendBytes(data, fieldBatchID, b.ID[:])
	data = appendString(data, fieldBatchInstallation, b.Installation)
	data = appendInt(data, fieldBatchProducer, b.Producer)
	data = appendInt(data, fieldBatchClosedAt, b.ClosedAt.UnixMilli())
	for _, parent := range b.Parents {
		data = appendBytes(data, fieldBatchParent, parent[:])
	}
	return data
}

// DecodeBatch decodes a batch and validates all of it, so that Aggregate.Add is
// certain to accept each of its entries. The result aliases data.
func DecodeBatch(data []byte) (*Batch, error) {
	batch, numEntries, err := decodeBatchHeader(data)
	if err != nil {
		return nil, err
	}
	batch.Entries, err = DecodeEntries(make([]Entry, 0, numEntries), data)
	if err != nil {
		return nil, err
	}
	for _, entry := range batch.Entries {
		if err := entry.validateDetails(); err != nil {
			return nil, err
		}
	}
	if batch.Block != nil && int64(batch.Block.Len()) != batch.Clicks() {
		return nil, errors.New("the single clicks do not add up to the sums")
	}
	return batch, nil
}

// decodeBatchHeader decodes every field of a batch except its entries, which it
// only counts.
func decodeBatchHeader(data []byte) (batch *Batch, numEntries int, err error) {
	var (
		version int64
		id      []byte
	)
	batch = &Batch{}
	r := fieldReader{data: data}
	for r.next() {
		switch r.field {
		case fieldBatchAggregate:
			numEntries++
		case fieldBatchVersion:
			version = r.value
		case fieldBatchID:
			id = r.bytes
		case fieldBatchInstallation:
			batch.Installation = string(r.bytes)
		case fieldBatchProducer:
			batch.Producer = r.value
		case fieldBatchClosedAt:
			batch.ClosedAt = time.UnixMilli(r.value)
		case fieldBatchBlock:
			batch.Block, err = DecodeBlock(r.bytes)
			if err != nil {
				return nil, 0, err
			}
		case fieldBatchParent:
			if len(r.bytes) != len(batch.ID) || len(batch.Parents) == maxParents {
				return nil, 0, errMalformed
			}
			batch.Parents = append(batch.Parents, BatchID(r.bytes))
		}
	}
	switch {
	case r.err != nil:
		return nil, 0, r.err
	case version != formatVersion:
		return nil, 0, fmt.Errorf("unknown format version %d", version)
	case len(id) != len(batch.ID):
		return nil, 0, errors.New("no batch ID")
	}
	batch.ID = BatchID(id)
	return batch, numEntries, nil
}

package click

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// formatVersion rises only for a change that older readers would misread.
	formatVersion = 1

	// MaxBatchBytes keeps a batch well inside Kafka's default message limit.
	MaxBatchBytes = 512 * 1000
)

// BatchID identifies a batch. It begins with the time of sealing, so IDs sort by age.
type BatchID [16]byte

// FirstBatchID returns the lowest ID that a batch sealed at t can have.
func FirstBatchID(t time.Time) BatchID {
	var id BatchID
	binary.BigEndian.PutUint64(id[:], uint64(t.UnixMilli())<<16)
	return id
}

func newBatchID(sealedAt time.Time) BatchID {
	id := FirstBatchID(sealedAt)
	_, _ = rand.Read(id[6:]) // never fails
	return id
}

// Batch is the unit that is spooled, shipped, and recorded exactly once.
type Batch struct {
	ID           BatchID
	Installation string
	// Producer is a random number for each run of a node, whose batches have
	// rising IDs. It is 0 in format 1.
	Producer int64
	ClosedAt time.Time
	Entries  []Entry
}

// Entry is the tally of one subject within one hour, still encoded.
type Entry struct {
	Subject   Subject
	Hour      int64 // Unix seconds
	Clicks    int64
	Bots      int64
	Aggregate []byte
}

// Append adds e to a run of entries that DecodeEntries can read.
func (e Entry) Append(run []byte) []byte {
	return appendBytes(run, batchTally, e.Aggregate)
}

// Size returns how many bytes Append adds.
func (e Entry) Size() int {
	return protowire.SizeTag(batchTally) + protowire.SizeBytes(len(e.Aggregate))
}

func appendBatchHeader(b []byte, installation string, producer int64, sealedAt time.Time) []byte {
	id := newBatchID(sealedAt)
	b = appendInt(b, batchVersion, formatVersion)
	b = appendBytes(b, batchID, id[:])
	b = appendString(b, batchInstallation, installation)
	b = appendInt(b, batchProducer, producer)
	return appendInt(b, batchSealedAt, sealedAt.UnixMilli())
}

// DecodeBatch reads a batch and checks all of it, so that Tally.Add accepts
// each of its entries. The result shares memory with data.
func DecodeBatch(data []byte) (*Batch, error) {
	var (
		batch   Batch
		version int64
		id      []byte
		tallies int
	)
	r := reader{rest: data}
	for r.next() {
		switch r.field {
		case batchTally:
			tallies++
		case batchVersion:
			version = r.value
		case batchID:
			id = r.bytes
		case batchInstallation:
			batch.Installation = string(r.bytes)
		case batchProducer:
			batch.Producer = r.value
		case batchSealedAt:
			batch.ClosedAt = time.UnixMilli(r.value)
		}
	}
	switch {
	case r.err != nil:
		return nil, r.err
	case version != formatVersion:
		return nil, fmt.Errorf("unknown format version %d", version)
	case len(id) != len(batch.ID):
		return nil, errors.New("no batch ID")
	}
	batch.ID = BatchID(id)

	var err error
	if batch.Entries, err = DecodeEntries(make([]Entry, 0, tallies), data); err != nil {
		return nil, err
	}
	for _, entry := range batch.Entries {
		if err := entry.checkDetails(); err != nil {
			return nil, err
		}
	}
	return &batch, nil
}

// DecodeEntries appends the entries of a run to entries. They share memory with run.
func DecodeEntries(entries []Entry, run []byte) ([]Entry, error) {
	r := reader{rest: run}
	for r.next() {
		if r.field != batchTally {
			continue
		}
		entry, err := decodeEntry(r.bytes)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return entries, r.err
}

func decodeEntry(tally []byte) (Entry, error) {
	entry := Entry{Aggregate: tally}
	r := reader{rest: tally}
	for r.next() {
		switch r.field {
		case tallySubject:
			entry.Subject = Subject(protowire.DecodeZigZag(uint64(r.value)))
		case tallyQuarter:
			q, err := decodeQuarter(r.bytes)
			if err != nil {
				return entry, err
			}
			hour := Floor(q.Start, HourSeconds)
			if entry.Clicks > 0 && hour != entry.Hour {
				return entry, errors.New("a tally spans two hours")
			}
			entry.Hour = hour
			entry.Clicks += q.Clicks
			entry.Bots += q.Bots
		}
	}
	if r.err == nil && entry.Clicks == 0 {
		return entry, errors.New("a tally has no clicks")
	}
	return entry, r.err
}

// checkDetails checks the fields that decodeEntry skips.
func (e Entry) checkDetails() (err error) {
	var named [Dimensions + 1]int64 // the last is for links
	for r := (reader{rest: e.Aggregate}); err == nil && r.next(); {
		switch d, isCount := dimensionOf(r.field); {
		case r.field == tallyMarks:
			err = checkMarks(r.bytes)
		case r.field == tallySketch:
			_, err = decodeSketch(r.bytes)
		case r.field == tallyUnlisted && (r.value < 0 || r.value > e.Clicks):
			err = errMalformed
		case r.field == tallyLinks:
			var count LinkCount
			count, err = decodeLinkCount(r.bytes)
			named[Dimensions] += count.Min
		case isCount:
			var clicks int64
			_, clicks, err = decodeCount(r.bytes)
			named[d] += clicks
		}
	}
	if err == nil && slices.Max(named[:]) > e.Clicks {
		return errors.New("a breakdown has more clicks than its tally")
	}
	return err
}

// Clicks returns the number of clicks that the batch counts for links.
func (b *Batch) Clicks() (clicks int64) {
	for _, entry := range b.Entries {
		if _, isLink := entry.Subject.Link(); isLink {
			clicks += entry.Clicks
		}
	}
	return clicks
}

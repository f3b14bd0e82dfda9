package click

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

// Batches and tallies are Protocol Buffers messages, described in
// docs/click-batch.proto. They are read and written field by field, because
// generated structs would cost several allocations for every click.
//
// Field numbers are stored: add new ones, and never reuse one.
const (
	batchVersion      protowire.Number = 1
	batchID           protowire.Number = 2
	batchInstallation protowire.Number = 3
	batchSealedAt     protowire.Number = 4
	batchTally        protowire.Number = 5
	batchProducer     protowire.Number = 6

	tallySubject  protowire.Number = 1
	tallyCode     protowire.Number = 2
	tallyDomain   protowire.Number = 3
	tallyOwner    protowire.Number = 4
	tallyQuarter  protowire.Number = 5
	tallyMarks    protowire.Number = 6
	tallySketch   protowire.Number = 7
	tallyCounts   protowire.Number = 8 // and on, one for each Dimension
	tallyLinks    protowire.Number = 15
	tallyUnlisted protowire.Number = 16

	countName   protowire.Number = 1
	countClicks protowire.Number = 2
	countMissed protowire.Number = 3

	quarterStart  protowire.Number = 1
	quarterClicks protowire.Number = 2
	quarterBots   protowire.Number = 3
)

var errMalformed = errors.New("malformed message")

// reader steps through the fields of a message, in the manner of bufio.Scanner.
type reader struct {
	rest []byte
	at   int // in rest; moving it needs no write barrier, as cutting rest does
	err  error

	field protowire.Number
	value int64  // of a varint field
	bytes []byte // of a length-delimited field; part of the message
}

func (r *reader) next() bool {
	// Nearly every field has a tag of one byte, and a value or a length of one more.
	if b := r.rest[r.at:]; len(b) >= 2 && b[0]|b[1] < 0x80 && b[0] >= 1<<3 {
		field, small := protowire.Number(b[0]>>3), int(b[1])
		switch kind := protowire.Type(b[0] & 7); {
		case kind == protowire.VarintType:
			r.field, r.value, r.bytes, r.at = field, int64(small), nil, r.at+2
			return true
		case kind == protowire.BytesType && 2+small <= len(b):
			r.field, r.value, r.bytes, r.at = field, 0, b[2:2+small], r.at+2+small
			return true
		}
	}
	return r.nextOfAnySize()
}

func (r *reader) nextOfAnySize() bool {
	if r.rest, r.at = r.rest[r.at:], 0; len(r.rest) == 0 {
		return false
	}
	field, kind, n := protowire.ConsumeTag(r.rest)
	if n > 0 {
		r.rest = r.rest[n:]
		r.field, r.value, r.bytes = field, 0, nil
		switch kind {
		case protowire.VarintType:
			var v uint64
			v, n = protowire.ConsumeVarint(r.rest)
			r.value = int64(v)
		case protowire.BytesType:
			r.bytes, n = protowire.ConsumeBytes(r.rest)
		default:
			n = protowire.ConsumeFieldValue(field, kind, r.rest)
		}
	}
	if n < 0 {
		r.rest, r.err = nil, errMalformed
		return false
	}
	r.rest = r.rest[n:]
	return true
}

// appendInt leaves out a zero, which is what a missing field reads as.
func appendInt(b []byte, field protowire.Number, v int64) []byte {
	if v == 0 {
		return b
	}
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), uint64(v))
}

func appendBytes(b []byte, field protowire.Number, v []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(b, field, protowire.BytesType), v)
}

func appendString(b []byte, field protowire.Number, v string) []byte {
	return protowire.AppendString(protowire.AppendTag(b, field, protowire.BytesType), v)
}

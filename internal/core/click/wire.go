package click

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"
)

// These are the field numbers of the messages in docs/click-batch.proto. The
// messages are read and written field by field, because generated structs would
// cost several allocations for every click.
//
// Field numbers are stored. New ones may be added, but none may be reused.
const (
	fieldBatchVersion      protowire.Number = 1
	fieldBatchID           protowire.Number = 2
	fieldBatchInstallation protowire.Number = 3
	fieldBatchClosedAt     protowire.Number = 4 // sealed_at in the schema
	fieldBatchAggregate    protowire.Number = 5
	fieldBatchProducer     protowire.Number = 6
	fieldBatchParent       protowire.Number = 7
	fieldBatchBlock        protowire.Number = 8

	// The schema's name for an aggregate is Tally.
	fieldAggregateSubject       protowire.Number = 1
	fieldAggregateCode          protowire.Number = 2
	fieldAggregateDomain        protowire.Number = 3
	fieldAggregateOwner         protowire.Number = 4
	fieldAggregateQuarter       protowire.Number = 5
	fieldAggregateVisitorHashes protowire.Number = 6
	fieldAggregateVisitorSketch protowire.Number = 7
	fieldAggregateReferrers     protowire.Number = 8 // Fields 8 to 14 hold the counts of one Dimension each.
	fieldAggregateLink          protowire.Number = 15
	fieldAggregateUnlistedMax   protowire.Number = 16
	fieldAggregateCities        protowire.Number = 17 // So do fields 17 to 21.
	fieldAggregateBlank         protowire.Number = 22
	fieldAggregateFirstClick    protowire.Number = 23
	fieldAggregateLastClick     protowire.Number = 24
	fieldAggregateStaleVisitors protowire.Number = 25

	fieldBlockClicks   protowire.Number = 1
	fieldBlockGroups   protowire.Number = 2
	fieldBlockLinks    protowire.Number = 3
	fieldBlockOwners   protowire.Number = 4
	fieldBlockDomains  protowire.Number = 5
	fieldBlockTargets  protowire.Number = 6
	fieldBlockSizes    protowire.Number = 7
	fieldBlockTimes    protowire.Number = 8
	fieldBlockNonces   protowire.Number = 9
	fieldBlockVisitors protowire.Number = 10
	fieldBlockNames    protowire.Number = 11

	fieldNamesDimension protowire.Number = 1
	fieldNamesValue     protowire.Number = 2
	fieldNamesIndexes   protowire.Number = 3

	fieldCountName   protowire.Number = 1
	fieldCountClicks protowire.Number = 2
	fieldCountMissed protowire.Number = 3

	fieldQuarterStart  protowire.Number = 1
	fieldQuarterClicks protowire.Number = 2
	fieldQuarterBots   protowire.Number = 3
)

const (
	// A field's tag is its number, followed by its wire type in the low bits.
	wireTypeBits = 3
	wireTypeMask = 1<<wireTypeBits - 1

	// oneByteVarintLimit is the lowest value that needs a second byte as a varint.
	oneByteVarintLimit = 0x80

	// maxIntFieldBytes is the size of the longest varint with a one-byte tag.
	maxIntFieldBytes = 11
)

// maxCount is the highest count that the decoders accept. It is far above any
// real count, and low enough that sums of counts do not overflow.
const maxCount = 1 << 40

var errMalformed = errors.New("malformed message")

// fieldReader iterates over the fields of a message in the manner of
// bufio.Scanner: call next until it returns false, and then check err.
type fieldReader struct {
	data []byte
	// pos is the offset in data of the next field. Advancing an offset is cheaper
	// than reslicing data, because storing a slice needs a write barrier.
	pos int
	err error

	// These describe the current field.
	field protowire.Number
	value int64  // the value of a varint field
	bytes []byte // the value of a length-delimited field, which aliases the message
}

// next advances to the next field, and reports whether there is one.
func (r *fieldReader) next() bool {
	// Nearly every field has a one-byte tag, followed by a one-byte value or length.
	b := r.data[r.pos:]
	if len(b) < 2 || b[0]|b[1] >= oneByteVarintLimit || b[0]>>wireTypeBits == 0 {
		return r.nextSlow()
	}
	wireType := protowire.Type(b[0] & wireTypeMask)
	n := int(b[1])
	switch {
	case wireType == protowire.VarintType:
		r.value = int64(n)
		r.bytes = nil
		r.pos += 2
	case wireType == protowire.BytesType && 2+n <= len(b):
		r.value = 0
		r.bytes = b[2 : 2+n]
		r.pos += 2 + n
	default:
		return r.nextSlow()
	}
	r.field = protowire.Number(b[0] >> wireTypeBits)
	return true
}

// nextSlow is next for a field of any size and wire type.
func (r *fieldReader) nextSlow() bool {
	b := r.data[r.pos:]
	if len(b) == 0 {
		return false
	}
	field, wireType, tagLen := protowire.ConsumeTag(b)
	if tagLen < 0 {
		return r.fail()
	}
	b = b[tagLen:]
	r.field = field
	r.value = 0
	r.bytes = nil

	var valueLen int
	switch wireType {
	case protowire.VarintType:
		var value uint64
		value, valueLen = protowire.ConsumeVarint(b)
		r.value = int64(value)
	case protowire.BytesType:
		r.bytes, valueLen = protowire.ConsumeBytes(b)
	default:
		valueLen = protowire.ConsumeFieldValue(field, wireType, b)
	}
	if valueLen < 0 {
		return r.fail()
	}
	r.pos += tagLen + valueLen
	return true
}

// fail ends the iteration with an error. It returns false for next to pass on.
func (r *fieldReader) fail() bool {
	r.pos = len(r.data)
	r.err = errMalformed
	return false
}

// appendInt appends a varint field unless v is zero, which is the value that a
// missing field has.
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

// appendLengthPrefix starts a length-delimited field. The caller must append
// exactly size bytes after it.
func appendLengthPrefix(b []byte, field protowire.Number, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.BytesType), uint64(size))
}

package click

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"math/bits"
	"net/netip"
	"slices"

	"github.com/axiomhq/hyperloglog"
	"github.com/cespare/xxhash/v2"
	"google.golang.org/protobuf/encoding/protowire"
)

const (
	// markBits is how much of a visitor's hash is kept, as a rule.
	markBits = 22
	// maxMarks is as many marks as take the room of a sketch.
	maxMarks = 1024
)

// VisitorHash stands for a visitor: the first bits of a keyed hash of their address
// and user agent. It holds only what a sparse HyperLogLog does, so even with
// the key and the agent it fits about a thousand IPv4 addresses.
type VisitorHash uint32

// VisitorHasher makes the marks of one installation. It serves one goroutine.
type VisitorHasher struct {
	cipher cipher.Block
	block  [aes.BlockSize]byte
}

// NewVisitorHasher takes an AES key.
func NewVisitorHasher(key []byte) (*VisitorHasher, error) {
	block, err := aes.NewCipher(key)
	return &VisitorHasher{cipher: block}, err
}

// Hash must never change, or visitors would count twice across the change.
// Only the network of an IPv6 address counts, since devices rotate the rest.
func (m *VisitorHasher) Hash(addr netip.Addr, userAgent string) VisitorHash {
	m.block = addr.As16()
	if addr.Is4() {
		copy(m.block[:8], m.block[8:])
	}
	binary.BigEndian.PutUint64(m.block[8:], xxhash.Sum64String(userAgent))
	m.cipher.Encrypt(m.block[:], m.block[:])
	hash := binary.BigEndian.Uint32(m.block[:])

	// A sketch needs the register, and the place of the first 1 behind it.
	kept := min(32, max(markBits, sketchPrecision+bits.LeadingZeros32(hash<<sketchPrecision)+1))
	return VisitorHash(hash >> (32 - kept) << (32 - kept))
}

// visitors counts distinct marks: one by one while they are few, and then in a sketch.
type visitors struct {
	marks  []VisitorHash // unless there is a sketch; may hold repeats
	sketch *hyperloglog.Sketch
	merged []byte // the encoded union of the sketches that were added
}

func (v *visitors) add(mark VisitorHash) {
	if v.sketch != nil {
		v.sketch.InsertHash(uint64(mark)<<32 | 1<<31)
		return
	}
	if v.marks = append(v.marks, mark); len(v.marks) == 2*maxMarks {
		v.compact()
	}
}

func (v *visitors) compact() {
	slices.Sort(v.marks)
	if v.marks = slices.Compact(v.marks); len(v.marks) > maxMarks {
		empty, _ := hyperloglog.NewSketch(sketchPrecision, false) // fails only for another precision
		v.adopt(empty)
	}
}

func (v *visitors) adopt(sketch *hyperloglog.Sketch) {
	v.sketch = sketch
	for _, mark := range v.marks {
		v.add(mark)
	}
	v.marks = v.marks[:0]
}

func checkMarks(packed []byte) error {
	if len(packed)%4 != 0 {
		return errMalformed
	}
	return nil
}

func (v *visitors) addMarks(packed []byte) error {
	for mark := range slices.Chunk(packed[:len(packed)&^3], 4) {
		v.add(VisitorHash(binary.LittleEndian.Uint32(mark)))
	}
	return checkMarks(packed)
}

func (v *visitors) addSketch(data []byte) error {
	if len(v.merged) > 0 {
		return mergeSketch(v.merged, data)
	}
	_, err := decodeSketch(data)
	if err == nil {
		v.merged = append(v.merged, data...)
	}
	return err
}

// settle leaves either distinct marks or the one sketch.
func (v *visitors) settle() {
	if len(v.merged) > 0 {
		merged, _ := decodeSketch(v.merged) // valid, since its parts were
		if v.merged = v.merged[:0]; v.sketch == nil {
			v.adopt(merged)
		} else {
			_ = v.sketch.Merge(merged) // fails only for another precision
		}
	}
	v.compact()
}

func (v *visitors) count() int64 {
	if v.settle(); v.sketch != nil {
		return int64(v.sketch.Estimate())
	}
	return int64(len(v.marks))
}

func (v *visitors) append(b []byte) []byte {
	if v.settle(); v.sketch != nil {
		data, _ := v.sketch.MarshalBinary() // fails only for another precision
		return appendBytes(b, tallySketch, data)
	}
	if len(v.marks) > 0 {
		b = protowire.AppendVarint(protowire.AppendTag(b, tallyMarks, protowire.BytesType), uint64(4*len(v.marks)))
	}
	for _, mark := range v.marks {
		b = binary.LittleEndian.AppendUint32(b, uint32(mark))
	}
	return b
}

func (v *visitors) reset() { v.marks, v.sketch, v.merged = v.marks[:0], nil, v.merged[:0] }

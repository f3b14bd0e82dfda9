package click

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/axiomhq/hyperloglog"
)

// A sketch is a dense HyperLogLog, which estimates a number of distinct values.
// It is stored in the binary format of package hyperloglog: a header, followed
// by one byte for each register.
const (
	// sketchPrecision gives 4,096 registers, and a standard error of 1.6%.
	sketchPrecision = 12
	// maxRegister is the highest value that a register can have.
	maxRegister = 64 - sketchPrecision + 1

	sketchHeaderBytes = 8
	sketchBytes       = sketchHeaderBytes + 1<<sketchPrecision

	// These are offsets in the header.
	sketchPrecisionOffset  = 1
	sketchSparseFlagOffset = 3
)

var errInvalidSketch = errors.New("not a dense sketch of our precision")

func newSketch() *hyperloglog.Sketch {
	const sparse = false
	sketch, _ := hyperloglog.NewSketch(sketchPrecision, sparse) // It fails only for an invalid precision.
	return sketch
}

// decodeSketch decodes a sketch, which must be dense and of sketchPrecision.
func decodeSketch(data []byte) (*hyperloglog.Sketch, error) {
	if len(data) != sketchBytes || data[sketchPrecisionOffset] != sketchPrecision || data[sketchSparseFlagOffset] != 0 {
		return nil, errInvalidSketch
	}
	var sketch hyperloglog.Sketch
	if err := sketch.UnmarshalBinary(data); err != nil {
		return nil, err
	}
	return &sketch, nil
}

// mergeEncodedSketch merges the encoded sketch src into dst, by setting each
// register of dst to the greater of the two. dst must be a valid sketch, and is
// still one after an error. src is validated.
//
// The library can merge only decoded sketches, and decoding and merging with it
// would take most of the time of a query. This function works on the encoded
// bytes instead, and treats each uint64 as eight registers.
func mergeEncodedSketch(dst, src []byte) error {
	if len(src) != sketchBytes || !bytes.Equal(dst[:sketchHeaderBytes], src[:sketchHeaderBytes]) {
		return errInvalidSketch
	}
	const (
		lowBits  = 0x0101010101010101 // the lowest bit of each byte
		highBits = 0x8080808080808080 // the highest bit of each byte
	)
	// With array pointers, the compiler needs no bounds checks in the loop.
	dstArray := (*[sketchBytes]byte)(dst)
	srcArray := (*[sketchBytes]byte)(src)
	for i := sketchHeaderBytes; i <= sketchBytes-8; i += 8 {
		d := binary.LittleEndian.Uint64(dstArray[i : i+8])
		s := binary.LittleEndian.Uint64(srcArray[i : i+8])

		// A byte is above maxRegister if its high bit is set, either already or
		// after adding 127-maxRegister.
		if (s|(s+(127-maxRegister)*lowBits))&highBits != 0 {
			return errInvalidSketch
		}

		// Every register is below 128. If the high bit of each byte of d is set and
		// s is subtracted, that bit therefore stays set exactly where d >= s, and no
		// byte borrows from its neighbour.
		dstIsGreater := ((d | highBits) - s) & highBits
		keepDst := (dstIsGreater >> 7) * 0xff // 0xff in those bytes, and 0 in the others
		binary.LittleEndian.PutUint64(dstArray[i:i+8], d&keepDst|s&^keepDst)
	}
	return nil
}

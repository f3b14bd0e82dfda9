package click

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/axiomhq/hyperloglog"
)

const (
	// sketchPrecision gives 4,096 registers, and a standard error of 1.6%.
	sketchPrecision = 12
	// An encoded sketch is a header, and then a byte for each register.
	sketchHeader = 8
	sketchBytes  = sketchHeader + 1<<sketchPrecision
)

var errSketch = errors.New("not a dense sketch of our precision")

func decodeSketch(data []byte) (*hyperloglog.Sketch, error) {
	if len(data) != sketchBytes || data[1] != sketchPrecision || data[3] != 0 {
		return nil, errSketch
	}
	var sketch hyperloglog.Sketch
	return &sketch, sketch.UnmarshalBinary(data)
}

// mergeSketch raises each register of a valid encoded sketch to that of another,
// eight at a time. Decoding and merging with the library would take most of the
// time of a query. The result is valid even after an error.
func mergeSketch(encoded, other []byte) error {
	if len(other) != sketchBytes || !bytes.Equal(encoded[:sketchHeader], other[:sketchHeader]) {
		return errSketch
	}
	const (
		ones, tops  = 0x0101010101010101, 0x8080808080808080
		maxRegister = 64 - sketchPrecision + 1
	)
	into, from := (*[sketchBytes]byte)(encoded), (*[sketchBytes]byte)(other)
	for i := sketchHeader; i <= sketchBytes-8; i += 8 {
		a, b := binary.LittleEndian.Uint64(into[i:i+8]), binary.LittleEndian.Uint64(from[i:i+8])
		if (b|(b+(127-maxRegister)*ones))&tops != 0 {
			return errSketch
		}
		// A byte's top bit survives the subtraction where a is no less than b.
		keep := (((a | tops) - b) & tops >> 7) * 0xff
		binary.LittleEndian.PutUint64(into[i:i+8], a&keep|b&^keep)
	}
	return nil
}

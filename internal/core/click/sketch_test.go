package click

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/axiomhq/hyperloglog"
)

// randomSketch returns a sketch whose registers cover the whole range of values.
func randomSketch(random *rand.Rand) *hyperloglog.Sketch {
	sketch := newSketch()
	for range 5000 {
		register := random.Uint64() << (64 - sketchPrecision)
		leadingZeros := random.IntN(maxRegister)
		sketch.InsertHash(register | random.Uint64()>>(sketchPrecision+leadingZeros))
	}
	return sketch
}

func encodeSketch(t *testing.T, sketch *hyperloglog.Sketch) []byte {
	t.Helper()
	encoded, err := sketch.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestEncodedSketchesMergeAsTheLibraryMergesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	dst := randomSketch(random)
	src := randomSketch(random)

	got := encodeSketch(t, dst)
	if err := mergeEncodedSketch(got, encodeSketch(t, src)); err != nil {
		t.Fatal(err)
	}
	if err := dst.Merge(src); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got, encodeSketch(t, dst)) {
		t.Error("the merged sketch differs from the library's")
	}
}

func TestMergeRejectsTheRegistersThatTheLibraryRejects(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	dst := encodeSketch(t, randomSketch(random))
	valid := encodeSketch(t, randomSketch(random))

	for value := range 256 {
		src := slices.Clone(valid)
		src[sketchBytes-1-value%8] = byte(value) // The position varies over all bytes of a uint64.
		_, libraryErr := decodeSketch(src)
		err := mergeEncodedSketch(dst, src)
		if (err == nil) != (libraryErr == nil) {
			t.Errorf("a register of %d gives the error %v; the library gives %v", value, err, libraryErr)
		}
	}
}

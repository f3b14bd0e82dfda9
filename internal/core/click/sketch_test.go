package click

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/axiomhq/hyperloglog"
)

func TestEncodedSketchesMergeAsTheLibraryMergesThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sketches [2]*hyperloglog.Sketch
	var encoded [2][]byte
	for i := range sketches {
		sketches[i], _ = hyperloglog.NewSketch(sketchPrecision, false)
		for range 5000 { // with registers of every height
			sketches[i].InsertHash(random.Uint64()<<52 | random.Uint64()>>(12+random.IntN(53)))
		}
		encoded[i], _ = sketches[i].MarshalBinary()
	}
	if err := sketches[0].Merge(sketches[1]); err != nil {
		t.Fatal(err)
	}
	want, _ := sketches[0].MarshalBinary()
	if err := mergeSketch(encoded[0], encoded[1]); err != nil || !bytes.Equal(encoded[0], want) {
		t.Errorf("the sketches differ; error = %v", err)
	}

	for register := range 256 {
		encoded[1][sketchBytes-1-register%8] = byte(register)
		_, refusal := decodeSketch(encoded[1])
		if err := mergeSketch(encoded[0], encoded[1]); (err == nil) != (refusal == nil) {
			t.Errorf("a register of %d: %v; the library says %v", register, err, refusal)
		}
		encoded[1][sketchBytes-1-register%8] = 0
	}
}

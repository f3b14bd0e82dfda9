package click

import (
	"encoding/binary"
	"slices"

	"github.com/axiomhq/hyperloglog"
)

// maxListedVisitors is the most hashes that a visitorSet encodes as a list. That
// many take as much space as a sketch.
const maxListedVisitors = 1024

// visitorSet counts distinct visitors. It lists their hashes while there are at
// most maxListedVisitors, and switches to a HyperLogLog sketch beyond that. The
// zero value is empty.
//
// Adding is cheap because it puts work off: the list may hold duplicates, and
// encoded sketches are merged without being decoded. normalize catches up.
type visitorSet struct {
	hashes []VisitorHash       // empty once there is a sketch
	sketch *hyperloglog.Sketch // nil while the hashes are listed
	// pendingSketch is the union of the encoded sketches that have been added since
	// the last normalize, itself encoded. It is empty if there are none.
	pendingSketch []byte
}

func (s *visitorSet) add(hash VisitorHash) {
	if s.sketch != nil {
		s.sketch.InsertHash(hash.sketchInput())
		return
	}
	s.hashes = append(s.hashes, hash)
	if len(s.hashes) == 2*maxListedVisitors {
		s.deduplicate()
	}
}

// validateVisitorHashes checks the value of a packed field of visitor hashes.
func validateVisitorHashes(packed []byte) error {
	if len(packed)%visitorHashBytes != 0 {
		return errMalformed
	}
	return nil
}

// addEncodedHashes adds the visitors in a packed field of hashes.
func (s *visitorSet) addEncodedHashes(packed []byte) error {
	if err := validateVisitorHashes(packed); err != nil {
		return err
	}
	for hash := range slices.Chunk(packed, visitorHashBytes) {
		s.add(VisitorHash(binary.LittleEndian.Uint32(hash)))
	}
	return nil
}

// addEncodedSketch adds the visitors in an encoded sketch.
func (s *visitorSet) addEncodedSketch(encoded []byte) error {
	if len(s.pendingSketch) > 0 {
		return mergeEncodedSketch(s.pendingSketch, encoded)
	}
	if _, err := decodeSketch(encoded); err != nil {
		return err
	}
	s.pendingSketch = append(s.pendingSketch, encoded...)
	return nil
}

// deduplicate sorts the list of hashes and removes its duplicates. If too many
// hashes remain, it switches to a sketch.
func (s *visitorSet) deduplicate() {
	slices.Sort(s.hashes)
	s.hashes = slices.Compact(s.hashes)
	if len(s.hashes) > maxListedVisitors {
		s.switchToSketch(newSketch())
	}
}

// switchToSketch makes sketch the set's sketch, and moves the listed hashes into it.
func (s *visitorSet) switchToSketch(sketch *hyperloglog.Sketch) {
	s.sketch = sketch
	for _, hash := range s.hashes {
		sketch.InsertHash(hash.sketchInput())
	}
	s.hashes = s.hashes[:0]
}

// normalize leaves all visitors in one place: either in s.sketch or, if that is
// nil, in s.hashes without duplicates.
func (s *visitorSet) normalize() {
	if len(s.pendingSketch) > 0 {
		pending, _ := decodeSketch(s.pendingSketch) // A union of valid sketches is valid.
		s.pendingSketch = s.pendingSketch[:0]
		if s.sketch == nil {
			s.switchToSketch(pending)
		} else {
			_ = s.sketch.Merge(pending) // Merge fails only if the precisions differ.
		}
	}
	s.deduplicate()
}

// appendTo appends the set to an encoded aggregate.
func (s *visitorSet) appendTo(b []byte) []byte {
	s.normalize()
	if s.sketch != nil {
		encoded, _ := s.sketch.MarshalBinary() // This cannot fail for a sketch of sketchPrecision.
		return appendBytes(b, fieldAggregateVisitorSketch, encoded)
	}
	if len(s.hashes) == 0 {
		return b
	}
	b = appendLengthPrefix(b, fieldAggregateVisitorHashes, visitorHashBytes*len(s.hashes))
	for _, hash := range s.hashes {
		b = binary.LittleEndian.AppendUint32(b, uint32(hash))
	}
	return b
}

func (s *visitorSet) reset() {
	s.hashes = s.hashes[:0]
	s.sketch = nil
	s.pendingSketch = s.pendingSketch[:0]
}

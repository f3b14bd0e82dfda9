package click

import (
	"encoding/binary"
	"slices"
)

// VisitorUnion counts the distinct visitors of aggregates and summaries together. Unlike an
// Aggregate, it counts up to MaxCountedVisitors one by one, as long as all of its inputs list
// theirs. The zero value is empty.
type VisitorUnion struct {
	listed   visitorCounter
	sketches visitorSet
	// hasSample is true if listed has been given a sample in place of all visitors.
	hasSample bool
}

// AddEncoded adds the visitors of an encoded aggregate.
func (u *VisitorUnion) AddEncoded(aggregate []byte) error {
	r := fieldReader{data: aggregate}
	for r.next() {
		switch r.field {
		case fieldAggregateVisitorHashes:
			if err := validateVisitorHashes(r.bytes); err != nil {
				return err
			}
			for hash := range slices.Chunk(r.bytes, visitorHashBytes) {
				u.listed.add(VisitorHash(binary.LittleEndian.Uint32(hash)))
			}
		case fieldAggregateVisitorSketch:
			if err := u.sketches.addEncodedSketch(r.bytes); err != nil {
				return err
			}
		}
	}
	return r.err
}

// Add adds the visitors of a Summary.
func (u *VisitorUnion) Add(visitors Visitors) {
	u.hasSample = u.hasSample || visitors.IsSample
	// The hashes may be in the order of another counter's slots. In a smaller table they would
	// form one long run, which takes quadratic time, so the table grows first.
	for u.listed.sample == nil && len(u.listed.hashes) < 2*(u.listed.count+len(visitors.Hashes)) {
		u.listed.grow()
	}
	for _, hash := range visitors.Hashes {
		u.listed.add(hash)
	}
}

// Merge adds the visitors of another union.
func (u *VisitorUnion) Merge(other *VisitorUnion) {
	u.Add(other.listed.visitors())
	u.hasSample = u.hasSample || other.hasSample
	if sketch := other.sketches.pendingSketch; len(sketch) > 0 {
		_ = u.sketches.addEncodedSketch(sketch) // It was validated when it was added to other.
	}
}

// IsEstimate reports whether Count is an estimate.
func (u *VisitorUnion) IsEstimate() bool {
	return u.hasSample || u.listed.sample != nil || len(u.sketches.pendingSketch) > 0
}

// Count returns the number of visitors.
func (u *VisitorUnion) Count() int64 {
	if !u.IsEstimate() {
		return int64(u.listed.count)
	}
	sketch := newSketch()
	if encoded := u.sketches.pendingSketch; len(encoded) > 0 {
		sketch, _ = decodeSketch(encoded) // A union of valid sketches is valid.
	}
	for _, hash := range u.listed.visitors().Hashes {
		sketch.InsertHash(hash.sketchInput())
	}
	return int64(sketch.Estimate())
}

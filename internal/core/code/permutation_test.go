package code

import (
	"testing"
)

func TestSmallRangesArePermutedOneToOne(t *testing.T) {
	block := newEncoder(t, testKey, MinLength).perm.block
	for _, size := range []uint64{1, 2, 3, 5, 8, 62, 127, 128, 129, 2048, 62 * 62, 4097, 20_000, 62 * 62 * 62} {
		p := newPermutation(block, size, 0)
		seen := make([]bool, size)
		for x := range size {
			y := p.apply(x)
			if y >= size || seen[y] || p.invert(y) != x {
				t.Fatalf("size %d: %d maps to %d, which is out of range, taken or does not map back", size, x, y)
			}
			seen[y] = true
		}
	}
}

func TestTweakChangesThePermutation(t *testing.T) {
	block := newEncoder(t, testKey, MinLength).perm.block
	a := newPermutation(block, 1<<40, 7)
	b := newPermutation(block, 1<<40, 8)
	if a.apply(1) == b.apply(1) {
		t.Error("both tweaks give the same result")
	}
}

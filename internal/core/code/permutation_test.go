package code

import (
	"crypto/aes"
	"testing"
)

// invert undoes apply.
func (p *permutation) invert(x uint64) uint64 {
	var scratch [aes.BlockSize]byte
	for {
		leftBits, rightBits := p.leftBits, p.rightBits
		left, right := x>>rightBits, lowBits(x, rightBits)
		for round := rounds - 1; round >= 0; round-- {
			left, right = lowBits(right^p.mix(&scratch, byte(round), left), rightBits), left
			leftBits, rightBits = rightBits, leftBits
		}
		if x = left<<rightBits | right; x < p.size {
			return x
		}
	}
}

func TestSmallSpacesAreShuffledOneToOne(t *testing.T) {
	block := newEncoder(t, testKey, MinLength).perm.block
	for _, size := range []uint64{1, 2, 3, 5, 8, 62, 127, 128, 129, 2048, 62 * 62, 4097, 20_000, 62 * 62 * 62} {
		p := newPermutation(block, size, 0)
		seen := make([]bool, size)
		for x := range size {
			y := p.apply(x)
			if y >= size || seen[y] || p.invert(y) != x {
				t.Fatalf("size %d: %d goes to %d, which is out of range, taken or does not lead back", size, x, y)
			}
			seen[y] = true
		}
	}
}

func TestTweakChangesTheShuffle(t *testing.T) {
	block := newEncoder(t, testKey, MinLength).perm.block
	a, b := newPermutation(block, 1<<40, 7), newPermutation(block, 1<<40, 8)
	if a.apply(1) == b.apply(1) {
		t.Error("both tweaks give the same image")
	}
}

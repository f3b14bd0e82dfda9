package code

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"math/bits"
)

// rounds is the number that NIST's FF1 uses. It is even, so halves of unequal
// width end where they began.
const rounds = 10

// permutation is a keyed shuffle of [0, size): a Feistel network over the
// fewest bits that hold the range, with AES as its round function.
type permutation struct {
	block               cipher.Block
	size                uint64
	leftBits, rightBits int
	tweak               byte // makes permutations that share a key independent
}

func newPermutation(block cipher.Block, size uint64, tweak byte) permutation {
	width := bits.Len64(size - 1)
	return permutation{block: block, size: size, leftBits: width / 2, rightBits: width - width/2, tweak: tweak}
}

// apply returns the image of x, which must be below size.
//
// A result outside the range is enciphered again. That walk follows a cycle
// that holds x, so it ends; over half of the network's values are in range, so
// it averages under two steps.
func (p *permutation) apply(x uint64) uint64 {
	var scratch [aes.BlockSize]byte
	for {
		if x = p.encipher(&scratch, x); x < p.size {
			return x
		}
	}
}

func (p *permutation) encipher(scratch *[aes.BlockSize]byte, x uint64) uint64 {
	leftBits, rightBits := p.leftBits, p.rightBits
	left, right := x>>rightBits, lowBits(x, rightBits)
	for round := range byte(rounds) {
		left, right = right, lowBits(left^p.mix(scratch, round, right), leftBits)
		leftBits, rightBits = rightBits, leftBits
	}
	return left<<rightBits | right
}

// mix is the round function. Its caller lends the block because one passed to
// a cipher.Block escapes to the heap.
func (p *permutation) mix(scratch *[aes.BlockSize]byte, round byte, half uint64) uint64 {
	*scratch = [aes.BlockSize]byte{p.tweak, round}
	binary.BigEndian.PutUint64(scratch[8:], half)
	p.block.Encrypt(scratch[:], scratch[:])
	return binary.BigEndian.Uint64(scratch[:])
}

func lowBits(x uint64, n int) uint64 { return x & (1<<n - 1) }

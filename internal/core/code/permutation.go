package code

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"math/bits"
)

// feistelRounds is the number of rounds that NIST's FF1 uses. It must be even,
// because the halves swap places in each round and may differ in width.
const feistelRounds = 10

// permutation is a keyed, pseudorandom permutation of the integers in [0, size).
// It is a Feistel network over the fewest bits that can hold the range, with AES
// as its round function.
//
// Its output must never change, or new IDs would get the codes of stored links.
// That also rules out replacing it with a library for format-preserving encryption.
type permutation struct {
	block     cipher.Block
	size      uint64
	leftBits  int  // the width of the input's high half
	rightBits int  // the width of the input's low half
	tweak     byte // makes permutations that share a key independent
}

func newPermutation(block cipher.Block, size uint64, tweak byte) permutation {
	width := bits.Len64(size - 1)
	return permutation{
		block:     block,
		size:      size,
		leftBits:  width / 2,
		rightBits: width - width/2,
		tweak:     tweak,
	}
}

// apply returns the value that x maps to. x must be less than p.size.
//
// The network permutes a range whose size is a power of two, so its result may
// be too large. Such a result is encrypted again until it fits, which is known as
// cycle walking. The loop ends because it follows a cycle that contains x. It
// averages under two steps, because over half of the network's values fit.
func (p *permutation) apply(x uint64) uint64 {
	var scratch [aes.BlockSize]byte
	for {
		x = p.encrypt(&scratch, x)
		if x < p.size {
			return x
		}
	}
}

// encrypt passes x through the Feistel network once.
func (p *permutation) encrypt(scratch *[aes.BlockSize]byte, x uint64) uint64 {
	leftBits := p.leftBits
	rightBits := p.rightBits
	left := x >> rightBits
	right := lowBits(x, rightBits)
	for round := range byte(feistelRounds) {
		mixed := lowBits(left^p.roundFunction(scratch, round, right), leftBits)
		left = right
		right = mixed
		leftBits, rightBits = rightBits, leftBits
	}
	return left<<rightBits | right
}

// roundFunction returns 64 pseudorandom bits for one half in one round.
//
// An array that is passed to a cipher.Block escapes to the heap. The caller
// provides scratch, so that all rounds share one allocation.
func (p *permutation) roundFunction(scratch *[aes.BlockSize]byte, round byte, half uint64) uint64 {
	*scratch = [aes.BlockSize]byte{p.tweak, round}
	binary.BigEndian.PutUint64(scratch[8:], half)
	p.block.Encrypt(scratch[:], scratch[:])
	return binary.BigEndian.Uint64(scratch[:])
}

// lowBits returns the lowest n bits of x.
func lowBits(x uint64, n int) uint64 { return x & (1<<n - 1) }

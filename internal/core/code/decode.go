package code

import (
	"crypto/aes"
	"strings"
)

// Decode returns the ID for which Encode returns text. It returns false if text has the wrong length or characters.
func (e *Encoder) Decode(text string) (id int64, ok bool) {
	if len(text) != e.length {
		return 0, false
	}
	var n uint64
	for i := range len(text) {
		digit := strings.IndexByte(alphabet, text[i])
		if digit < 0 {
			return 0, false
		}
		n = n*base + uint64(digit)
	}
	return int64(e.perm.invert(n)), true
}

// invert undoes apply, by walking the same cycle backwards. y must be less than p.size.
func (p *permutation) invert(y uint64) uint64 {
	var scratch [aes.BlockSize]byte
	for {
		y = p.decrypt(&scratch, y)
		if y < p.size {
			return y
		}
	}
}

// decrypt undoes encrypt.
func (p *permutation) decrypt(scratch *[aes.BlockSize]byte, y uint64) uint64 {
	leftBits := p.leftBits
	rightBits := p.rightBits
	left := y >> rightBits
	right := lowBits(y, rightBits)
	for round := feistelRounds - 1; round >= 0; round-- {
		unmixed := lowBits(right^p.roundFunction(scratch, byte(round), left), rightBits)
		right = left
		left = unmixed
		leftBits, rightBits = rightBits, leftBits
	}
	return left<<rightBits | right
}

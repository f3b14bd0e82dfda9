// Package code generates the short codes of links, in base62.
//
// An [Encoder] turns a link's ID into a code by a keyed permutation. Distinct IDs
// always give distinct codes, so a new code needs no check against the others,
// and without the key one code reveals nothing about the next. [Random] makes
// codes that do not derive from an ID, for links that must be impossible to guess.
package code

import (
	"crypto/aes"
	"errors"
	"fmt"
	"strings"
)

const (
	// KeySize is the length of an Encoder's key in bytes.
	KeySize = 32

	// MinLength is the length of the shortest codes that an Encoder can make.
	MinLength = 7
	// MaxLength is the length of the longest codes that an Encoder can make.
	MaxLength = 10
)

const (
	alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base     = uint64(len(alphabet))
)

// ErrExhausted means that every code of the Encoder's length has been given out.
var ErrExhausted = errors.New("all codes of this length are used up")

// Encoder maps IDs one to one onto the base62 codes of one length. It is safe
// for concurrent use.
type Encoder struct {
	length int
	perm   permutation
}

// New returns the Encoder for a secret key and a code length. The same key and
// length always give the same codes.
func New(key []byte, length int) (*Encoder, error) {
	if len(key) != KeySize {
		return nil, fmt.Errorf("code key has %d bytes, not %d", len(key), KeySize)
	}
	if length < MinLength || length > MaxLength {
		return nil, fmt.Errorf("code length %d is not between %d and %d", length, MinLength, MaxLength)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, fmt.Errorf("load code key: %w", err)
	}
	numCodes := uint64(1)
	for range length {
		numCodes *= base
	}
	// With the length as the tweak, codes of different lengths are unrelated.
	return &Encoder{length: length, perm: newPermutation(block, numCodes, byte(length))}, nil
}

// Encode returns the code for id, or ErrExhausted if id is 62^length or more.
func (e *Encoder) Encode(id int64) (string, error) {
	if id < 0 {
		return "", fmt.Errorf("encode negative ID %d", id)
	}
	if uint64(id) >= e.perm.size {
		return "", ErrExhausted
	}
	var digits [MaxLength]byte
	n := e.perm.apply(uint64(id))
	for i := e.length - 1; i >= 0; i-- {
		digits[i] = alphabet[n%base]
		n /= base
	}
	return string(digits[:e.length]), nil
}

// IsWellFormed reports whether text has the length and the characters of a code that an Encoder makes.
func IsWellFormed(text string) bool {
	return len(text) >= MinLength && len(text) <= MaxLength && strings.Trim(text, alphabet) == ""
}

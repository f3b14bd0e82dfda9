package click

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"net/netip"

	"github.com/cespare/xxhash/v2"
)

const (
	// minVisitorHashBits is how many bits of its hash a VisitorHash usually keeps.
	minVisitorHashBits = 22
	// visitorHashBytes is the size of an encoded VisitorHash.
	visitorHashBytes = 4
)

// VisitorHash stands for a visitor without identifying them. It is the first
// bits of a keyed hash of their IP address and user agent, padded with zeros.
//
// It holds no more information than an entry of a sparse HyperLogLog. Even for
// somebody who knows the key and the user agent, about a thousand IPv4 addresses
// match each value.
type VisitorHash uint32

// String returns the hash as a prefix and hexadecimal digits. The prefix keeps a
// spreadsheet from reading it as a number.
func (h VisitorHash) String() string {
	var b [visitorHashBytes]byte
	binary.BigEndian.PutUint32(b[:], uint32(h))
	return "v_" + hex.EncodeToString(b[:])
}

// VisitorHasher computes the visitor hashes of one installation. It is not safe
// for concurrent use.
type VisitorHasher struct {
	cipher cipher.Block
	// block is a field because a local array would escape to the heap.
	block [aes.BlockSize]byte
}

// NewVisitorHasher returns a VisitorHasher for an AES key.
func NewVisitorHasher(key []byte) (*VisitorHasher, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return &VisitorHasher{cipher: block}, nil
}

// Hash returns the hash of a visitor. Of an IPv6 address it uses only the /64
// network, because devices rotate the rest.
//
// Hashes are stored, so this function must never change. Visitors from before
// and after a change would be counted twice.
func (h *VisitorHasher) Hash(addr netip.Addr, userAgent string) VisitorHash {
	// The first half of the block is the address, and the second is the user agent.
	const half = aes.BlockSize / 2
	h.block = addr.As16()
	if addr.Is4() {
		copy(h.block[:half], h.block[half:]) // As16 puts an IPv4 address at the end.
	}
	binary.BigEndian.PutUint64(h.block[half:], xxhash.Sum64String(userAgent))
	h.cipher.Encrypt(h.block[:], h.block[:])
	return truncateHash(binary.BigEndian.Uint32(h.block[:]))
}

// truncateHash zeroes all but the first minVisitorHashBits bits of hash, or keeps
// more if a HyperLogLog needs them. A HyperLogLog reads the first sketchPrecision
// bits to pick a register, and then everything up to the next 1 bit.
func truncateHash(hash uint32) VisitorHash {
	needed := sketchPrecision + bits.LeadingZeros32(hash<<sketchPrecision) + 1
	kept := min(32, max(minVisitorHashBits, needed))
	dropped := 32 - kept
	return VisitorHash(hash >> dropped << dropped)
}

// sketchInput widens h to the 64 bits that a HyperLogLog takes. The 1 bit after
// the hash ends the run of zeros, which would otherwise go on into the padding.
func (h VisitorHash) sketchInput() uint64 { return uint64(h)<<32 | 1<<31 }

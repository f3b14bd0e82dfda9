package visitor

import (
	"encoding/binary"
	"net/netip"

	"github.com/cespare/xxhash/v2"
)

// SplitHash draws a visitor's number for a link. It is the same on every node and must
// never change, or visitors would change sides in a split. Only the network of
// an IPv6 address counts, since devices rotate the rest.
func SplitHash(linkID int64, addr netip.Addr, userAgent string) uint64 {
	var input [32]byte
	*(*[16]byte)(input[:]) = addr.As16()
	if addr.Is6() {
		clear(input[8:16])
	}
	binary.BigEndian.PutUint64(input[16:], uint64(linkID))
	binary.BigEndian.PutUint64(input[24:], xxhash.Sum64String(userAgent))
	return xxhash.Sum64(input[:])
}

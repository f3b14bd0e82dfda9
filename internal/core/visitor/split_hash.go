package visitor

import (
	"encoding/binary"
	"net/netip"

	"github.com/cespare/xxhash/v2"
)

// SplitHash returns the number that selects a visitor's variant when a link has a
// split. Of an IPv6 address it uses only the /64 network, because devices rotate
// the rest.
//
// The result is the same on every node. This function must never change, or
// visitors would move to another variant in every running split.
func SplitHash(linkID int64, addr netip.Addr, userAgent string) uint64 {
	// The input is 16 bytes of address, 8 of link ID and 8 of user agent hash.
	var input [32]byte
	address := addr.As16()
	if addr.Is6() {
		clear(address[8:])
	}
	copy(input[:16], address[:])
	binary.BigEndian.PutUint64(input[16:], uint64(linkID))
	binary.BigEndian.PutUint64(input[24:], xxhash.Sum64String(userAgent))
	return xxhash.Sum64(input[:])
}

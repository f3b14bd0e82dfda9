package ratelimit

import "net/netip"

// AddressKey returns the key under which a client address is limited. An IPv4
// address has its own, also when mapped into IPv6. An IPv6 address shares the
// key of its /64, since one subscriber can use any address in it.
func AddressKey(addr netip.Addr) string {
	if addr = addr.Unmap(); !addr.Is6() {
		return addr.String()
	}
	return netip.PrefixFrom(addr, 64).Masked().String()
}

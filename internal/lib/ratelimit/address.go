package ratelimit

import "net/netip"

// ipv6SubscriberBits is the length of the IPv6 prefix that a provider gives to one subscriber.
const ipv6SubscriberBits = 64

// AddressKey returns the key under which a client's address is rate limited. Each IPv4 address has its own key,
// which is the same when the address is mapped into IPv6. All IPv6 addresses in a /64 share a key, because one
// subscriber can use any of them.
func AddressKey(addr netip.Addr) string {
	addr = addr.Unmap()
	if !addr.Is6() {
		return addr.String()
	}
	return netip.PrefixFrom(addr, ipv6SubscriberBits).Masked().String()
}

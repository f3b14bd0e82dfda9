package ratelimit

import (
	"math"
	"net/netip"
)

// ipv6Levels are the sizes of the IPv6 networks that providers give to one subscriber, who can use any address in
// them. A wider network may also hold many subscribers, so it is allowed a multiple of one client's rate.
func ipv6Levels() [3]level { return [...]level{{64, 1}, {56, 2}, {48, 4}} }

type level struct {
	bits       int // the length of the prefix
	rateFactor int
}

// AddressKeys returns the keys under which a client's address is limited, the narrowest first. An IPv4 address has one
// key, which is the same when the address is mapped into IPv6. An IPv6 address has those of its /64, /56 and /48.
func AddressKeys(addr netip.Addr) []string {
	addr = addr.Unmap()
	if !addr.Is6() {
		return []string{addr.String()}
	}
	levels := ipv6Levels()
	keys := make([]string, len(levels))
	for i, level := range levels {
		keys[i] = netip.PrefixFrom(addr, level.bits).Masked().String()
	}
	return keys
}

// times returns a rate that allows factor times as much.
func (r Rate) times(factor int) Rate {
	r.N = min(r.N, math.MaxInt/factor) * factor
	return r
}

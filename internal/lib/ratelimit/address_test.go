package ratelimit

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"
	"time"
)

func TestAddressKeysAreTheIPv4AddressOrTheIPv6Prefixes(t *testing.T) {
	for addr, want := range map[string][]string{
		"192.0.2.1":              {"192.0.2.1"},
		"::ffff:192.0.2.1":       {"192.0.2.1"},
		"2001:db8:1:102:a:b:c:d": {"2001:db8:1:102::/64", "2001:db8:1:100::/56", "2001:db8:1::/48"},
		"2001:db8:1:3::1%eth0":   {"2001:db8:1:3::/64", "2001:db8:1::/56", "2001:db8:1::/48"},
	} {
		if got := AddressKeys(netip.MustParseAddr(addr)); !slices.Equal(got, want) {
			t.Errorf("AddressKeys(%s) = %q, want %q", addr, got, want)
		}
	}
}

func TestRotatingAddressesWithinAnIPv6NetworkMeetsItsLimit(t *testing.T) {
	for format, want := range map[string]int{
		"2001:db8::%x":         3,  // one /64
		"2001:db8:0:%x::1":     6,  // one /56
		"2001:db8:0:%02x00::1": 12, // one /48
		"2001:db8:%x::1":       100,
	} {
		limiter := NewAddressLimiter(Rate{N: 3, Per: time.Hour}, nil)
		isEmpty := func(b Bucket) bool { return b.Take(t.Context(), 1) > 0 }
		allowed := 0
		for i := range 100 {
			client := netip.MustParseAddr(fmt.Sprintf(format, i))
			if !slices.ContainsFunc(limiter.Buckets("create", client, netip.Addr{}), isEmpty) {
				allowed++
			}
		}
		if allowed != want {
			t.Errorf("%s: %d requests were allowed; want %d", format, allowed, want)
		}
	}
}

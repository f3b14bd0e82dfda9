package ratelimit

import (
	"net/netip"
	"testing"
)

func TestAddressKeyIsTheIPv4AddressOrTheIPv6Prefix(t *testing.T) {
	for addr, want := range map[string]string{
		"192.0.2.1":            "192.0.2.1",
		"::ffff:192.0.2.1":     "192.0.2.1",
		"2001:db8:1:2:a:b:c:d": "2001:db8:1:2::/64",
		"2001:db8:1:3::1":      "2001:db8:1:3::/64",
		"2001:db8:1:3::1%eth0": "2001:db8:1:3::/64",
	} {
		if got := AddressKey(netip.MustParseAddr(addr)); got != want {
			t.Errorf("AddressKey(%s) = %q, want %q", addr, got, want)
		}
	}
}

package visitor

import (
	"net/netip"
	"testing"
)

// A change here would move visitors to another variant in every running split.
func TestSplitHashesNeverChange(t *testing.T) {
	for _, c := range []struct {
		linkID         int64
		address, agent string
		want           uint64
	}{
		{1, "192.0.2.1", "Mozilla/5.0", 0xa9c8e285f7b9297d},
		{2, "192.0.2.1", "Mozilla/5.0", 0x0f07adb4fc164271},
		{1, "192.0.2.2", "Mozilla/5.0", 0x00252ddd95527b5b},
		{1, "192.0.2.1", "", 0x20fb3fdf1a5980a6},
		{1, "2001:db8::1", "Mozilla/5.0", 0x3fda4f74359f0bd2},
		{1, "2001:db8::ffff:2", "Mozilla/5.0", 0x3fda4f74359f0bd2},
		{1, "2001:db8:0:1::1", "Mozilla/5.0", 0xfb323fa9de2978a2},
	} {
		if got := SplitHash(c.linkID, netip.MustParseAddr(c.address), c.agent); got != c.want {
			t.Errorf("SplitHash(%d, %s, %q) = %#x; want %#x", c.linkID, c.address, c.agent, got, c.want)
		}
	}
}

func TestSplitHashesOfAdjacentAddressesSpreadEvenly(t *testing.T) {
	var buckets [4]int
	addr := netip.MustParseAddr("10.0.0.0")
	for range 8000 {
		topTwoBits := SplitHash(1, addr, "Mozilla/5.0") >> 62
		buckets[topTwoBits]++
		addr = addr.Next()
	}
	for _, count := range buckets {
		if count < 1850 || count > 2150 {
			t.Errorf("the buckets have %v hashes; want about 2000 each", buckets)
		}
	}
}

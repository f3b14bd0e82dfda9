package visitor

import (
	"fmt"
	"net/netip"
	"testing"
)

func TestClientIsTheRightmostUntrustedAddress(t *testing.T) {
	var proxies Proxies
	if err := proxies.UnmarshalText([]byte("10.0.0.0/8, fd00::/8")); err != nil {
		t.Fatal(err)
	}
	tests := []struct {
		name, peer string
		headers    []string
		want       string
	}{
		{"no header", "10.0.0.1", nil, "10.0.0.1"},
		{"empty header", "10.0.0.1", []string{""}, "10.0.0.1"},
		{"untrusted peer", "192.0.2.1", []string{"198.51.100.1"}, "192.0.2.1"},
		{"one proxy", "10.0.0.1", []string{"192.0.2.1"}, "192.0.2.1"},
		{"two proxies", "10.0.0.1", []string{"192.0.2.1,\t10.0.0.2 "}, "192.0.2.1"},
		{"forged by the client", "10.0.0.1", []string{"198.51.100.1, 10.0.0.9, 192.0.2.1"}, "192.0.2.1"},
		{"several headers", "10.0.0.1", []string{"198.51.100.1", "192.0.2.1, 10.0.0.3", "10.0.0.2"}, "192.0.2.1"},
		{"only proxies", "10.0.0.1", []string{"10.0.0.3, 10.0.0.2"}, "10.0.0.3"},
		{"nonsense from the client", "10.0.0.1", []string{"nonsense,, 192.0.2.1"}, "192.0.2.1"},
		{"nonsense from a proxy", "10.0.0.1", []string{"192.0.2.1, unknown, 10.0.0.2"}, "10.0.0.2"},
		{"port", "10.0.0.1", []string{"192.0.2.1:4711"}, "192.0.2.1"},
		{"IPv6", "fd00::1", []string{"2001:db8::1, fd00::2"}, "2001:db8::1"},
		{"IPv6 in brackets", "fd00::1", []string{"[2001:db8::1]"}, "2001:db8::1"},
		{"IPv6 with a port", "fd00::1", []string{"[2001:db8::1]:4711"}, "2001:db8::1"},
		{"IPv6 with a zone", "fd00::1", []string{"2001:db8::1, fd00::2%eth0"}, "2001:db8::1"},
		{"IPv4 within IPv6", "10.0.0.1", []string{"::ffff:192.0.2.1, ::ffff:10.0.0.2"}, "192.0.2.1"},
	}
	for _, test := range tests {
		if got := proxies.Client(netip.MustParseAddr(test.peer), test.headers); got.String() != test.want {
			t.Errorf("%s: client = %s; want %s", test.name, got, test.want)
		}
	}
}

func TestWithoutConfiguredProxiesEveryInternalPeerMayForward(t *testing.T) {
	addr := netip.MustParseAddr
	tests := []struct {
		peer, header string
		want         ClientAddress
	}{
		{
			"127.0.0.1", "198.51.100.1, 192.0.2.1",
			ClientAddress{Client: addr("192.0.2.1"), UntrustedProxy: addr("127.0.0.1")},
		},
		{
			"172.17.0.1", "192.0.2.1, 10.0.0.2",
			ClientAddress{Client: addr("192.0.2.1"), UntrustedProxy: addr("172.17.0.1")},
		},
		{"10.0.0.1", "10.1.2.3", ClientAddress{Client: addr("10.1.2.3"), UntrustedProxy: addr("10.0.0.1")}},
		{"10.0.0.1", "", ClientAddress{Client: addr("10.0.0.1")}},
		{"192.0.2.1", "198.51.100.1", ClientAddress{Client: addr("192.0.2.1")}},
	}
	var proxies Proxies
	for _, test := range tests {
		peer := addr(test.peer)
		client := proxies.Client(peer, []string{test.header})
		if got := proxies.ClientAddress(peer, client); got != test.want {
			t.Errorf("peer %s with header %q: origin = %v; want %v", test.peer, test.header, got, test.want)
		}
	}
}

func TestProxiesAreNetworksOrAddresses(t *testing.T) {
	for text, want := range map[string]string{
		"":                     "[]",
		"10.0.0.0/8,192.0.2.1": "[10.0.0.0/8 192.0.2.1/32]",
		"::1, fd00::/8":        "[::1/128 fd00::/8]",
		"::ffff:10.0.0.1":      "[10.0.0.1/32]",
		"::ffff:10.0.0.0/104":  "[10.0.0.0/8]",
	} {
		var proxies Proxies
		err := proxies.UnmarshalText([]byte(text))
		if err != nil || fmt.Sprint(proxies) != want {
			t.Errorf("%q reads as %v, %v; want %s", text, proxies, err, want)
		}
	}
	for _, text := range []string{"proxy.example", "10.0.0.0/33", "10.0.0.1:80", "10.0.0.0/8;192.0.2.1"} {
		if new(Proxies).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestOnlyAddressesOutsideThePublicInternetAreInternal(t *testing.T) {
	for text, want := range map[string]bool{
		"127.0.0.1": true, "::1": true, "10.1.2.3": true, "172.31.0.1": true, "192.168.0.1": true,
		"100.64.0.1": true, "fd00::1": true, "fe80::1": true,
		"192.0.2.1": false, "172.32.0.1": false, "100.128.0.1": false, "2001:db8::1": false,
	} {
		if got := IsInternal(netip.MustParseAddr(text)); got != want {
			t.Errorf("IsInternal(%s) = %t", text, got)
		}
	}
}

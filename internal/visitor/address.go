// Package visitor works out who is behind a request, from its address and headers.
package visitor

import (
	"bytes"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"unsafe"
)

// Proxies are the networks whose forwarding headers are believed.
type Proxies []netip.Prefix

// UnmarshalText reads CIDRs or single addresses, separated by commas.
func (p *Proxies) UnmarshalText(text []byte) error {
	for entry := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == ',' || r == ' ' }) {
		prefix, err := netip.ParsePrefix(entry)
		if addr, addrErr := netip.ParseAddr(entry); addrErr == nil {
			prefix, err = addr.Unmap().Prefix(addr.Unmap().BitLen())
		}
		if err != nil {
			return fmt.Errorf("%q is not a network; write it as 10.0.0.0/8", entry)
		}
		// Addresses are compared unmapped, so ::ffff:10.0.0.0/104 would match none.
		if bits := prefix.Bits() - 96; prefix.Addr().Is4In6() && bits >= 0 {
			prefix = netip.PrefixFrom(prefix.Addr().Unmap(), bits)
		}
		*p = append(*p, prefix)
	}
	return nil
}

// Trusts reports whether addr is one of the proxies.
func (p Proxies) Trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// Client returns the rightmost address that is not a trusted proxy, in the
// chain of X-Forwarded-For headers followed by peer. Whatever stands further
// left is the client's own claim. An entry that is no address ends the chain.
func (p Proxies) Client(peer netip.Addr, forwardedFor [][]byte) netip.Addr {
	client := peer
	for _, header := range slices.Backward(forwardedFor) {
		for len(header) > 0 {
			if !p.Trusts(client) {
				return client
			}
			comma := bytes.LastIndexByte(header, ',')
			hop, ok := parseHop(bytes.TrimSpace(header[comma+1:]))
			if !ok {
				return client
			}
			client, header = hop, header[:max(comma, 0)]
		}
	}
	return client
}

// parseHop also takes an address with a port, as some balancers write it.
func parseHop(entry []byte) (netip.Addr, bool) {
	text := unsafe.String(unsafe.SliceData(entry), len(entry))
	addr, err := netip.ParseAddr(strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"))
	if err != nil {
		withPort, err := netip.ParseAddrPort(text)
		if err != nil {
			return netip.Addr{}, false
		}
		addr = withPort.Addr()
	}
	return addr.Unmap().WithZone(""), true
}

// Internal reports whether addr is not on the public internet. Such an address
// is usually a proxy with many people behind it.
func Internal(addr netip.Addr) bool {
	carrierGrade := netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64, 0, 0}), 10)
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || carrierGrade.Contains(addr)
}

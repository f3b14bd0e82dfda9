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

// Proxies are the networks that the operator has named as proxies.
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

// Trusts reports whether addr is one of the named proxies.
func (p Proxies) Trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// Origin is where a request comes from.
type Origin struct {
	Client netip.Addr
	// UnnamedProxy is the peer on whose word alone Client rests, if the operator
	// has not named it. Such a peer may itself be the client, and forge any address.
	UnnamedProxy netip.Addr
}

// AcceptsForwardedFor reports whether the X-Forwarded-For of addr counts. If no proxies are
// named, that of every loopback and private address does.
func (p Proxies) AcceptsForwardedFor(addr netip.Addr) bool {
	if len(p) == 0 {
		return addr.IsValid() && IsInternal(addr)
	}
	return p.Trusts(addr)
}

// Client returns the rightmost address that is not a proxy, in the chain of
// X-Forwarded-For headers followed by peer. Whatever stands further left is the
// client's own claim. An entry that is no address ends the chain.
func (p Proxies) Client(peer netip.Addr, forwardedFor [][]byte) netip.Addr {
	client := peer
	for _, header := range slices.Backward(forwardedFor) {
		for len(header) > 0 {
			if !p.AcceptsForwardedFor(client) {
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

// Origin returns the origin of a request from peer, for which Client found client.
func (p Proxies) Origin(peer, client netip.Addr) Origin {
	if client == peer || p.Trusts(peer) {
		return Origin{Client: client}
	}
	return Origin{Client: client, UnnamedProxy: peer}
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

// IsInternal reports whether addr is not on the public internet. Such an address
// is usually a proxy with many people behind it.
func IsInternal(addr netip.Addr) bool {
	carrierGrade := netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64, 0, 0}), 10)
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || carrierGrade.Contains(addr)
}

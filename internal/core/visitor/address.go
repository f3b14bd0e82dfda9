package visitor

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// Proxies are the networks that the operator has configured as trusted reverse
// proxies.
type Proxies []netip.Prefix

// UnmarshalText appends the entries of a list that is separated by commas or
// spaces. Each entry is a network in CIDR notation or a single address.
func (p *Proxies) UnmarshalText(text []byte) error {
	isSeparator := func(r rune) bool { return r == ',' || r == ' ' }
	for entry := range strings.FieldsFuncSeq(string(text), isSeparator) {
		network, err := parseNetwork(entry)
		if err != nil {
			return fmt.Errorf("%q is not a network; write it as 10.0.0.0/8", entry)
		}
		*p = append(*p, network)
	}
	return nil
}

// parseNetwork parses a CIDR prefix or a single address. It converts an
// IPv4-mapped IPv6 network such as ::ffff:10.0.0.0/104 to plain IPv4. Client
// addresses are converted likewise, so the mapped form would match none of them.
func parseNetwork(text string) (netip.Prefix, error) {
	if addr, err := netip.ParseAddr(text); err == nil {
		addr = addr.Unmap()
		return addr.Prefix(addr.BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return netip.Prefix{}, err
	}
	const mappingBits = 96 // the length of the ::ffff: prefix
	if prefix.Addr().Is4In6() && prefix.Bits() >= mappingBits {
		return netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-mappingBits), nil
	}
	return prefix, nil
}

// Trusts reports whether addr is in one of the configured networks.
func (p Proxies) Trusts(addr netip.Addr) bool {
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(addr) })
}

// AcceptsForwardedFor reports whether an X-Forwarded-For entry that was added by
// addr is used. If proxies are configured, only theirs are. Otherwise those of
// every internal address are, so that a proxy on the same machine or network
// works without configuration.
func (p Proxies) AcceptsForwardedFor(addr netip.Addr) bool {
	if len(p) == 0 {
		return addr.IsValid() && IsInternal(addr)
	}
	return p.Trusts(addr)
}

// Client returns the address of the client that made a request. peer is the
// remote address of the connection, and forwardedFor holds the values of the
// request's X-Forwarded-For headers in order.
//
// Each proxy appends the address from which it got the request. Client therefore
// starts at peer, walks the entries from right to left, and stops at the first
// address that is not a proxy. Anything further left was written by the client
// and may be forged. It also stops before an entry that is not an address.
func (p Proxies) Client(peer netip.Addr, forwardedFor []string) netip.Addr {
	client := peer
	for _, header := range slices.Backward(forwardedFor) {
		for len(header) > 0 {
			if !p.AcceptsForwardedFor(client) {
				return client
			}
			lastComma := strings.LastIndexByte(header, ',')
			addr, ok := parseForwardedAddr(strings.TrimSpace(header[lastComma+1:]))
			if !ok {
				return client
			}
			client = addr
			header = header[:max(lastComma, 0)]
		}
	}
	return client
}

// parseForwardedAddr parses one entry of X-Forwarded-For. It also accepts brackets
// and a port, which some load balancers write. The result has no zone, and is not
// an IPv4-mapped IPv6 address.
func parseForwardedAddr(text string) (netip.Addr, bool) {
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

// ClientAddress says where a request comes from, and whether that is certain.
type ClientAddress struct {
	Client netip.Addr
	// UntrustedProxy is the address of the peer, if Client was taken from that peer's
	// X-Forwarded-For header although the operator has not configured it as a proxy.
	// Such a peer may really be the client, and can then forge any Client. In all
	// other cases UntrustedProxy is the zero Addr.
	UntrustedProxy netip.Addr
}

// ClientAddress returns where a request from peer comes from. client is the result of
// Proxies.Client for that request.
func (p Proxies) ClientAddress(peer, client netip.Addr) ClientAddress {
	if client == peer || p.Trusts(peer) {
		return ClientAddress{Client: client}
	}
	return ClientAddress{Client: client, UntrustedProxy: peer}
}

// IsInternal reports whether addr is outside the public internet. A request from
// such an address usually comes through a proxy that has many people behind it.
func IsInternal(addr netip.Addr) bool {
	carrierGradeNAT := netip.PrefixFrom(netip.AddrFrom4([4]byte{100, 64, 0, 0}), 10) // RFC 6598
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || carrierGradeNAT.Contains(addr)
}

package webhook

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

const maxURLBytes = 2048

// AllowList holds the networks that webhooks may reach although they are not public.
type AllowList []netip.Prefix

// UnmarshalText appends the networks or single addresses of a list that is separated by commas or spaces.
func (a *AllowList) UnmarshalText(text []byte) error {
	return (*visitor.Proxies)(a).UnmarshalText(text)
}

// String returns the list as UnmarshalText reads it.
func (a AllowList) String() string {
	networks := make([]string, len(a))
	for i, network := range a {
		networks[i] = network.String()
	}
	return strings.Join(networks, ",")
}

// Permits reports whether a webhook may connect to an address.
func (a AllowList) Permits(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return isPublic(address) || slices.ContainsFunc(a, func(n netip.Prefix) bool { return n.Contains(address) })
}

// isPublic reports whether an address belongs to a single host on the internet. An IPv6 address that a gateway
// translates is as public as the IPv4 address in it.
func isPublic(address netip.Addr) bool {
	isIn := func(networks ...string) bool {
		return slices.ContainsFunc(networks, func(n string) bool { return netip.MustParsePrefix(n).Contains(address) })
	}
	bytes := address.As16()
	switch {
	case address.Is4():
		return address.IsGlobalUnicast() && !address.IsPrivate() && !isIn(
			"0.0.0.0/8",                      // this network
			"100.64.0.0/10",                  // carrier-grade NAT
			"168.63.129.16/32",               // Azure's services to its own machines
			"192.0.0.0/24", "192.88.99.0/24", // protocols
			"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", // documentation
			"198.18.0.0/15", // benchmarks
			"240.0.0.0/4",   // reserved
		)
	case isIn("64:ff9b::/96"): // NAT64
		return isPublic(netip.AddrFrom4([4]byte(bytes[12:])))
	case isIn("2002::/16"): // 6to4
		return isPublic(netip.AddrFrom4([4]byte(bytes[2:6])))
	default: // Of global unicast, the first part is for protocols such as Teredo, and the others for documentation.
		return isIn("2000::/3") && !isIn("2001::/23", "2001:db8::/32", "3fff::/20")
	}
}

// CheckURL returns an error unless a webhook may have the URL. It resolves no name, so the address must be checked
// again for each connection.
func (a AllowList) CheckURL(text string) error {
	if len(text) > maxURLBytes {
		return errs.Invalid("url", "is longer than %d bytes", maxURLBytes)
	}
	parsed, err := url.Parse(text)
	isWellFormed := err == nil && link.Storable(text) && !strings.Contains(text, " ")
	if !isWellFormed || parsed.Hostname() == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return errs.Invalid("url", "must be an http or https URL, such as https://example.com/hooks")
	}
	if parsed.Fragment != "" {
		return errs.Invalid("url", "has a part after #, which is never sent; remove it, or write # as %%23")
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); parsed.Port() != "" && (err != nil || port == 0) {
		return errs.Invalid("url", "has a port that is not from 1 to 65535")
	}
	addresses := literalAddresses(parsed.Hostname())
	if len(addresses) > 0 && !slices.ContainsFunc(addresses, a.Permits) {
		return errs.Invalid("url",
			"%.80s is not a public address; webhooks reach it only if the server's --webhook-allow covers it",
			parsed.Hostname())
	}
	return nil
}

// literalAddresses returns the addresses that a host stands for without DNS, if any.
func literalAddresses(host string) []netip.Addr {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}
	}
	return nil
}

// Origin returns the scheme, host and port of a webhook's URL. The rest may hold a token.
func Origin(text string) string {
	parsed, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

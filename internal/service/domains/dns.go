package domains

import (
	"net/netip"
	"strings"

	"atajo/internal/core/link"
)

// DNSAdvice returns a sentence that says which DNS record leads a domain to this server. The server cannot know its
// public address, but the host of the base URL leads there already.
func (s *Service) DNSAdvice(d link.Domain) string {
	baseHost := strings.Trim(s.baseURL.Host(), "[]")
	address, _ := netip.ParseAddr(baseHost) // A name gives the zero address, which is not valid.
	isLocal := address.IsLoopback() || !address.IsValid() && !strings.Contains(baseHost, ".")

	record := "a CNAME record to " + baseHost + ", or the same A and AAAA records as that name"
	switch {
	case isLocal || d.Host() == s.baseURL.Host():
		record = "an A or AAAA record with this server's address"
	case address.Is4():
		record = "an A record with the address " + baseHost
	case address.Is6():
		record = "an AAAA record with the address " + baseHost
	}
	return "In DNS, give it " + record + "."
}

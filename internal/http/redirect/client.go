package redirect

import (
	"net/netip"

	"atajo/internal/core/visitor"
)

// clientAddr returns the address of the client that sent a request. That is its peer, unless the peer is a proxy whose
// X-Forwarded-For header is accepted.
func (h *Handler) clientAddr(r *Request) netip.Addr {
	return h.config.Proxies.Client(r.Peer, r.forwardedFor)
}

// ClientAddress returns where a request comes from. The server uses it for the app handler's requests, so that all
// handlers agree on who the client is.
func (h *Handler) ClientAddress(r *Request) visitor.ClientAddress {
	return h.config.Proxies.ClientAddress(r.Peer, h.clientAddr(r))
}

// countryFromProxy returns the value of Config.CountryHeader, without validating
// it. It returns "" unless the peer is one of the configured proxies.
func (h *Handler) countryFromProxy(r *exchange) string {
	if r.country == "" || !h.config.Proxies.Trusts(r.Peer) {
		return ""
	}
	return r.country
}

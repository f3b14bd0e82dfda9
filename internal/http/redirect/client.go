package redirect

import (
	"net/netip"

	"github.com/valyala/fasthttp"

	"atajo/internal/core/visitor"
)

// clientAddr returns the address of the client that sent a request. That is peer,
// unless peer is a proxy whose X-Forwarded-For header is accepted.
func (h *Handler) clientAddr(ctx *fasthttp.RequestCtx, peer netip.Addr) netip.Addr {
	if !h.config.Proxies.AcceptsForwardedFor(peer) {
		return peer
	}
	return h.config.Proxies.Client(peer, ctx.Request.Header.PeekAll(fasthttp.HeaderXForwardedFor))
}

// ClientAddress returns where a request that arrived from peer comes from. The server
// uses it for the app handler's requests, so that all handlers agree on who the
// client is.
func (h *Handler) ClientAddress(ctx *fasthttp.RequestCtx, peer netip.Addr) visitor.ClientAddress {
	return h.config.Proxies.ClientAddress(peer, h.clientAddr(ctx, peer))
}

// countryFromProxy returns the value of Config.CountryHeader, without validating
// it. It returns "" unless the peer is one of the configured proxies.
func (h *Handler) countryFromProxy(r *request) string {
	if h.config.CountryHeader == "" || !h.config.Proxies.Trusts(r.peer) {
		return ""
	}
	return unsafeString(r.ctx.Request.Header.Peek(h.config.CountryHeader))
}

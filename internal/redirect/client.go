package redirect

import (
	"net"
	"net/netip"

	"github.com/valyala/fasthttp"
)

func peer(ctx *fasthttp.RequestCtx) netip.Addr {
	if tcp, ok := ctx.RemoteAddr().(*net.TCPAddr); ok {
		return tcp.AddrPort().Addr().Unmap().WithZone("")
	}
	return netip.Addr{}
}

func (h *handler) client(ctx *fasthttp.RequestCtx) netip.Addr {
	addr := peer(ctx)
	if !h.Proxies.Trusts(addr) {
		return addr
	}
	return h.Proxies.Client(addr, ctx.Request.Header.PeekAll(fasthttp.HeaderXForwardedFor))
}

// country returns what a trusted proxy says of the client's country, unchecked.
func (h *handler) country(ctx *fasthttp.RequestCtx) string {
	if h.CountryHeader == "" || !h.Proxies.Trusts(peer(ctx)) {
		return ""
	}
	return view(ctx.Request.Header.Peek(h.CountryHeader))
}

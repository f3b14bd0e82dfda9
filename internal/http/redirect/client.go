package redirect

import (
	"net"
	"net/netip"

	"atajo/internal/core/visitor"

	"github.com/valyala/fasthttp"
)

func peer(ctx *fasthttp.RequestCtx) netip.Addr {
	if conn, ok := ctx.Conn().(*thriftyConn); ok {
		return conn.peer
	}
	return addressOf(ctx.RemoteAddr())
}

func addressOf(addr net.Addr) netip.Addr {
	if tcp, ok := addr.(*net.TCPAddr); ok {
		return tcp.AddrPort().Addr().Unmap().WithZone("")
	}
	return netip.Addr{}
}

func (h *handler) client(ctx *fasthttp.RequestCtx) netip.Addr {
	addr := peer(ctx)
	if !h.Proxies.AcceptsForwardedFor(addr) {
		return addr
	}
	return h.Proxies.Client(addr, ctx.Request.Header.PeekAll(fasthttp.HeaderXForwardedFor))
}

func (h *handler) origin(ctx *fasthttp.RequestCtx) visitor.Origin {
	return h.Proxies.Origin(peer(ctx), h.client(ctx))
}

// country returns what a named proxy says of the client's country, unchecked.
func (h *handler) country(ctx *fasthttp.RequestCtx) string {
	if h.CountryHeader == "" || !h.Proxies.Trusts(peer(ctx)) {
		return ""
	}
	return view(ctx.Request.Header.Peek(h.CountryHeader))
}

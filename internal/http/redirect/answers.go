package redirect

import (
	"strconv"
	"time"

	"github.com/valyala/fasthttp"

	"atajo/internal/core/link"
	"atajo/internal/http/page"
)

// pages has the pages that never vary ready to send.
type pages struct {
	*page.Visitor
	notFound, slowDown, unavailable, fault, method, limited, prefetch string
}

func newPages() *pages {
	v := page.NewVisitor()
	return &pages{
		Visitor: v,
		// One page serves every reason, so that it tells nothing about a link.
		notFound:    v.Notice("Link not found", "Check the address, or ask whoever sent it."),
		slowDown:    v.Notice("Too many tries", "Wait a moment, then load this page again."),
		unavailable: v.Notice("Back in a moment", "The link cannot be looked up right now. Try again shortly."),
		fault:       v.Notice("Something went wrong", "Try again shortly."),
		method:      v.Notice("Method not allowed", "A short link answers GET and HEAD."),
		limited:     v.Notice("Open this link in a browser", "It works a limited number of times, so it has no preview."),
		prefetch:    v.Notice("Load this page again", "A short link opens when it is clicked, and not ahead of time."),
	}
}

// setHeader skips the normalising of the name that Header.Set does.
func setHeader(ctx *fasthttp.RequestCtx, name, value string) {
	ctx.Response.Header.SetCanonical(bytesOf(name), bytesOf(value))
}

// sendTo sets Location itself, because ctx.Redirect would rewrite the target.
func sendTo(ctx *fasthttp.RequestCtx, target string) {
	if ctx.SetStatusCode(fasthttp.StatusFound); ctx.IsPost() {
		ctx.SetStatusCode(fasthttp.StatusSeeOther)
	}
	setHeader(ctx, fasthttp.HeaderLocation, target)
	setHeader(ctx, fasthttp.HeaderCacheControl, "no-store")
}

func (p *pages) show(ctx *fasthttp.RequestCtx, status int, html string) {
	ctx.SetStatusCode(status)
	ctx.SetContentType("text/html; charset=utf-8")
	setHeader(ctx, fasthttp.HeaderCacheControl, "no-store")
	setHeader(ctx, fasthttp.HeaderContentSecurityPolicy, p.SecurityPolicy)
	setHeader(ctx, fasthttp.HeaderReferrerPolicy, "no-referrer")
	ctx.SetBodyString(html)
}

func (p *pages) askToRetry(ctx *fasthttp.RequestCtx, status int, html string, wait time.Duration) {
	p.show(ctx, status, html)
	setHeader(ctx, fasthttp.HeaderRetryAfter, strconv.Itoa(int((wait+time.Second-1)/time.Second)))
}

func (p *pages) cannotTell(ctx *fasthttp.RequestCtx) {
	p.askToRetry(ctx, fasthttp.StatusServiceUnavailable, p.unavailable, 5*time.Second)
}

func (p *pages) refuseMethod(ctx *fasthttp.RequestCtx) {
	p.show(ctx, fasthttp.StatusMethodNotAllowed, p.method)
	setHeader(ctx, fasthttp.HeaderAllow, "GET, HEAD")
}

// deadEnd answers a visit that gets to no target.
func (p *pages) deadEnd(ctx *fasthttp.RequestCtx, at site) {
	if url := at.NotFoundURL; url != "" && !at.policy.Blocks(url) {
		sendTo(ctx, url)
	} else {
		p.show(ctx, fasthttp.StatusNotFound, p.notFound)
	}
}

// turnAway answers a visit to a link that is not active.
func (p *pages) turnAway(ctx *fasthttp.RequestCtx, at site, route *link.Route, status link.Status) {
	if url := route.Opts().ExpiredURL; url != "" && (status == link.StatusExpired || status == link.StatusExhausted) {
		sendTo(ctx, url)
	} else {
		p.deadEnd(ctx, at)
	}
}

package redirect

import (
	"strconv"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	pageStart = `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">` +
		`<meta name="color-scheme" content="light dark"><body style="font-family:system-ui;text-align:center;margin:20vh 1em">`

	// One page serves every reason, so that it tells nothing about a link.
	pageNotFound    = pageStart + `<title>Link not found</title><h1>Link not found</h1><p>Check the address, or ask whoever sent it.`
	pageSlowDown    = pageStart + `<title>Too many tries</title><h1>Too many tries</h1><p>Wait a moment, then load this page again.`
	pageUnavailable = pageStart + `<title>Back in a moment</title><h1>Back in a moment</h1><p>The link cannot be looked up right now. Try again shortly.`
	pageFault       = pageStart + `<title>Something went wrong</title><h1>Something went wrong</h1><p>Try again shortly.`
	pageMethod      = pageStart + `<title>Method not allowed</title><h1>Method not allowed</h1><p>A short link answers GET and HEAD.`
)

// setHeader skips the normalising of the name that Header.Set does.
func setHeader(ctx *fasthttp.RequestCtx, name, value string) {
	ctx.Response.Header.SetCanonical(bytesOf(name), bytesOf(value))
}

// sendTo sets Location itself, because ctx.Redirect would rewrite the target.
func sendTo(ctx *fasthttp.RequestCtx, target string) {
	ctx.SetStatusCode(fasthttp.StatusFound)
	setHeader(ctx, fasthttp.HeaderLocation, target)
	setHeader(ctx, fasthttp.HeaderCacheControl, "no-store")
}

func showPage(ctx *fasthttp.RequestCtx, status int, page string) {
	ctx.SetStatusCode(status)
	ctx.SetContentType("text/html; charset=utf-8")
	setHeader(ctx, fasthttp.HeaderCacheControl, "no-store")
	ctx.SetBodyString(page)
}

func askToRetry(ctx *fasthttp.RequestCtx, status int, page string, wait time.Duration) {
	showPage(ctx, status, page)
	setHeader(ctx, fasthttp.HeaderRetryAfter, strconv.Itoa(int((wait+time.Second-1)/time.Second)))
}

func refuseMethod(ctx *fasthttp.RequestCtx) {
	showPage(ctx, fasthttp.StatusMethodNotAllowed, pageMethod)
	setHeader(ctx, fasthttp.HeaderAllow, "GET, HEAD")
}

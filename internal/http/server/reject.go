package server

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/valyala/fasthttp"
)

// rejectUnreadable responds to a request whose head or body could not be read,
// and which therefore reaches no handler.
func rejectUnreadable(ctx *fasthttp.RequestCtx, err error) {
	_, headTooLarge := errors.AsType[*fasthttp.ErrSmallBuffer](err)
	switch {
	case errors.Is(err, errBodyBudgetExhausted):
		rejectBusy(ctx)
		discardBody(ctx.Conn())
	case headTooLarge:
		writeProblem(ctx, http.StatusRequestHeaderFieldsTooLarge, "the request's headers must fit in 16 KiB")
	case errors.Is(err, fasthttp.ErrBodyTooLarge):
		rejectBodyTooLarge(ctx)
	case isTimeout(err):
		writeProblem(ctx, http.StatusRequestTimeout, "the request took too long to arrive")
	default:
		writeProblem(ctx, http.StatusBadRequest, "the request is not valid HTTP")
	}
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout()
}

func rejectBodyTooLarge(ctx *fasthttp.RequestCtx) {
	const detail = "the request's body is too large; send less at once, and a valid API key with a batch over 1 MiB; " +
		"an import takes an admin's key and 64 MiB, and atajo import any size"
	writeProblem(ctx, http.StatusRequestEntityTooLarge, detail)
	discardBody(ctx.Conn())
}

func rejectTooManyFields(ctx *fasthttp.RequestCtx) {
	writeProblem(ctx, http.StatusRequestHeaderFieldsTooLarge, "a request with a body may have 100 header fields")
	discardBody(ctx.Conn())
}

// rejectBusy replaces the response so far with a 503, because a budget is used up.
func rejectBusy(ctx *fasthttp.RequestCtx) {
	ctx.Response.Reset()
	writeProblem(ctx, http.StatusServiceUnavailable, "too many large requests are under way; try again in a moment")
	ctx.Response.Header.Set(fasthttp.HeaderRetryAfter, "1")
}

// discardBody reads from conn until the client stops sending, or until
// discardTimeout has passed. Closing a connection that has unread data resets it,
// and a client that is still sending would then never see the response.
func discardBody(conn net.Conn) {
	buffer := make([]byte, 32<<10)
	deadline := time.Now().Add(discardTimeout)
	for time.Now().Before(deadline) {
		_ = conn.SetReadDeadline(time.Now().Add(discardIdleTimeout)) // if this fails, so does Read
		if _, err := conn.Read(buffer); err != nil {
			return
		}
	}
}

// writeProblem writes an error response in the API's format, problem details in JSON.
func writeProblem(ctx *fasthttp.RequestCtx, status int, detail string) {
	ctx.SetStatusCode(status)
	ctx.SetContentType("application/problem+json")
	_ = json.NewEncoder(ctx).Encode(map[string]any{
		"title":  http.StatusText(status),
		"status": status,
		"detail": detail,
	})
}

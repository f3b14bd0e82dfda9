package redirect

import (
	"bytes"
	"net/http"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	// freeBytes of body need no budget, so that usual calls outlast a flood. No
	// connection keeps a larger buffer for its next request.
	freeBytes = 8 << 10
	// freeAnswerBytes of an answer need no budget.
	freeAnswerBytes = 64 << 10
	// maxFields in a head is far more than any client sends. Parsed, a short
	// field takes twenty times its size.
	maxFields = 100

	// The budgets, over all connections. Only a request with the product's leave
	// draws on the second, which holds the largest body that may get leave.
	anyBodiesBytes     = 32 << 20
	trustedBodiesBytes = 64 << 20
	answersBytes       = 64 << 20
	// maxStreams bounds the answers that are sent as they are made. Each holds a page of links.
	maxStreams = 8
	// hurriedPatience is for an answer that is over budget and cannot be asked for again.
	hurriedPatience = 2 * time.Second
)

// limits bounds what clients can make the server hold.
type limits struct {
	*handler
	server *fasthttp.Server
	// Beyond so many connections none is kept alive, so idle ones never take all places.
	keepAlive                                  int32
	anyBodies, trustedBodies, answers, streams budget
}

// limit makes the server pass requests to h within the limits.
func limit(server *fasthttp.Server, h *handler) {
	connections := h.MaxConnections
	// The database and the spool need files too.
	if files := maxOpenFiles(); connections > files-min(files/2, 256) {
		connections = files - min(files/2, 256)
		h.Log.Warn("the limit on open files lowers --max-connections", "to", connections)
	}
	l := &limits{
		handler: h, server: server, keepAlive: int32(connections - connections/4),
		anyBodies: newBudget(anyBodiesBytes), trustedBodies: newBudget(trustedBodiesBytes),
		answers: newBudget(answersBytes), streams: newBudget(maxStreams),
	}
	server.Handler, server.HeaderReceived = l.serve, l.screen
	server.Concurrency, server.StreamRequestBody = connections, true
	fasthttp.SetBodySizePoolLimit(freeBytes, freeBytes)
}

func (l *limits) serve(ctx *fasthttp.RequestCtx) {
	if !ctx.Request.IsBodyStream() || l.receive(ctx) {
		l.handler.serve(ctx)
	}
	if ctx.Response.IsBodyStream() {
		l.holdStream(ctx)
	} else if len(ctx.Response.Body()) > freeAnswerBytes {
		l.holdAnswer(ctx)
	}
	if crowded(&ctx.Request.Header) {
		afterAnswer(ctx, func() { ctx.Request.Header = fasthttp.RequestHeader{} })
	}
	if l.server.GetOpenConnectionsCount() > l.keepAlive {
		ctx.SetConnectionClose()
	}
}

func crowded(header *fasthttp.RequestHeader) bool {
	return bytes.Count(header.RawHeaders(), []byte{'\n'}) > maxFields+1 // a blank line ends them
}

// holdAnswer charges for a large answer, which stays in memory until the client has read it.
func (l *limits) holdAnswer(ctx *fasthttp.RequestCtx) {
	switch {
	case l.answers.lend(ctx, min(cap(ctx.Response.Body()), answersBytes)):
	case ctx.IsGet() || ctx.IsHead():
		refuseBusy(ctx)
	default:
		_ = ctx.SetWriteDeadline(time.Now().Add(hurriedPatience)) // if this fails, so does the write
	}
}

func (l *limits) holdStream(ctx *fasthttp.RequestCtx) {
	if !l.streams.lend(ctx, 1) {
		refuseBusy(ctx)
	}
}

// refuseBusy replaces whatever has been answered so far.
func refuseBusy(ctx *fasthttp.RequestCtx) {
	ctx.Response.Reset()
	writeProblem(ctx, http.StatusServiceUnavailable, "too many large requests are under way; try again in a moment")
	setHeader(ctx, fasthttp.HeaderRetryAfter, "1")
}

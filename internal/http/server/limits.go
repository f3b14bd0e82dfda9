package server

import (
	"bytes"
	"log/slog"
	"time"

	"github.com/valyala/fasthttp"
)

// Limits on one request or connection.
const (
	// maxHeadBytes has room for the request line and 16 KiB of header fields.
	maxHeadBytes = 20 << 10

	// maxHeaderFields is far more than any real client sends. It matters because
	// a short field takes twenty times its size once it is parsed. A request with
	// more fields may not have a body, and their memory is not kept for reuse.
	maxHeaderFields = 100

	// maxBodyBytes is the size limit of a body, unless AppHandler.BodyLimit
	// allows more.
	maxBodyBytes = 1 << 20

	// freeBodyBytes of each body are not charged to a budget, so that ordinary
	// API calls keep working during a flood of large ones.
	freeBodyBytes = 8 << 10

	// freeResponseBytes is the largest response that is not charged to a budget.
	freeResponseBytes = 64 << 10

	// maxPooledBufferBytes is the largest body buffer that a connection keeps for
	// its next request.
	maxPooledBufferBytes = freeBodyBytes
)

// Limits on all connections together. See budgets.
const (
	generalBodyBudgetBytes = 32 << 20

	// largeBodyBudgetBytes must hold the largest body that AppHandler.BodyLimit
	// can allow.
	largeBodyBudgetBytes = 64 << 20

	responseBudgetBytes = 64 << 20

	// maxStreams is the limit on streamed responses. Each holds a page of links
	// in memory.
	maxStreams = 8

	// reservedFiles is how many file descriptors are kept from connections, for
	// the database and the spool. At most half of the process's limit is reserved.
	reservedFiles = 256
)

// connectionLimit returns wanted, or less if the process may not open so many files.
func connectionLimit(wanted int, log *slog.Logger) int {
	files := maxOpenFiles()
	available := files - min(files/2, reservedFiles)
	if wanted <= available {
		return wanted
	}
	log.Warn("the limit on open files lowers --max-connections", "to", available)
	return available
}

// keepAliveLimit leaves a quarter of the connection slots for new clients.
func keepAliveLimit(maxConnections int) int32 {
	return int32(maxConnections - maxConnections/4)
}

func hasTooManyFields(header *fasthttp.RequestHeader) bool {
	fields := bytes.Count(header.RawHeaders(), []byte{'\n'}) - 1 // the last line is blank
	return fields > maxHeaderFields
}

// limitResponse charges a streamed or large response to its budget, because it
// occupies memory until the client has read it.
func (s *Server) limitResponse(ctx *fasthttp.RequestCtx) {
	if ctx.Response.IsBodyStream() {
		if !s.budgets.streams.tryAcquire(ctx, 1) {
			rejectBusy(ctx)
		}
		return
	}

	body := ctx.Response.Body()
	if len(body) <= freeResponseBytes {
		return
	}
	// A response that exceeds the whole budget can still be sent if it is alone.
	if s.budgets.responses.tryAcquire(ctx, min(cap(body), responseBudgetBytes)) {
		return
	}
	if ctx.IsGet() || ctx.IsHead() {
		rejectBusy(ctx)
		return
	}
	// The request has had its effect, so the client cannot be told to repeat it.
	// If the deadline cannot be set, the write will fail too.
	_ = ctx.SetWriteDeadline(time.Now().Add(overBudgetWriteTimeout))
}

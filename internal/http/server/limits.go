package server

import (
	"log/slog"
)

// Limits on one request or connection.
const (
	// maxHeadBytes has room for the request line and 16 KiB of header fields.
	maxHeadBytes = 20 << 10

	// maxHandshakeBytes is how much a client may send in a TLS handshake. Browsers send about 2 KiB.
	maxHandshakeBytes = maxHeadBytes

	// maxHTTP2StreamsPerConn is the least that RFC 9113 recommends, and maxHTTP2FrameBytes the least that it allows.
	// A connection keeps a buffer of the size of its largest frame.
	maxHTTP2StreamsPerConn = 100
	maxHTTP2FrameBytes     = 16 << 10

	// freeHTTP2Streams of a connection are not charged to a budget, so that visits and the dashboard keep working
	// during a flood of streams.
	freeHTTP2Streams = 4

	// minHeadBytes is the size of the shortest head that could be valid. net/http must not get a shorter one, because
	// it waits for the first four bytes of a request before it parses any.
	minHeadBytes = len("A / HTTP/1.0\n\n")

	// maxHeaderFields is far more than any real client sends. It matters because
	// a short field takes twenty times its size once it is parsed. A request with
	// more fields may not have a body, and does not take the fast path.
	maxHeaderFields = 100

	// maxBodyBytes is the size limit of a body, unless AppHandler.BodyLimit
	// allows more.
	maxBodyBytes = 1 << 20

	// freeBodyBytes of each body are not charged to a budget, so that ordinary
	// API calls keep working during a flood of large ones.
	freeBodyBytes = 8 << 10

	// freeResponseBytes is the largest response that is not charged to a budget.
	freeResponseBytes = 64 << 10

	// bufferBytes is the size of the buffers that a connection keeps between requests. It has room for the head of
	// nearly any visit.
	bufferBytes = 4 << 10

	// discardBufferBytes is how much of a rejected request is read at a time.
	discardBufferBytes = 16 << 10
)

// Limits on all connections together. See budgets.
const (
	generalBodyBudgetBytes = 32 << 20

	// largeBodyShareBytes is how much of largeBodyBudgetBytes one account may hold.
	// It must hold the largest body that AppHandler.BodyLimit can allow.
	largeBodyShareBytes  = 64 << 20
	largeBodyBudgetBytes = 2 * largeBodyShareBytes

	responseBudgetBytes = 64 << 20

	// maxStreams is the limit on streamed responses. Each holds a page of links
	// in memory.
	maxStreams = 8

	// maxEventStreams is the limit on streams of server-sent events. They last
	// for days and mostly wait, so they must not take the places of downloads.
	maxEventStreams = 256

	// reservedFiles is how many file descriptors are kept from connections, for
	// the database and the spool. At most half of the process's limit is reserved.
	reservedFiles = 256
)

// PossibleConnections returns how many connections the process's limit on open files leaves room for.
func PossibleConnections() int {
	files := maxOpenFiles()
	return files - min(files/2, reservedFiles)
}

// connectionLimit returns wanted, or less if the process may not open so many files.
func connectionLimit(wanted int, log *slog.Logger) int {
	available := PossibleConnections()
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

// extraHTTP2StreamLimit returns the size of budgets.extraHTTP2Streams.
func extraHTTP2StreamLimit(maxConnections int) int64 { return int64(max(1, maxConnections/4)) }

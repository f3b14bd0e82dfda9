// Package server runs the public ports. It owns everything between the listeners and the handlers: connections,
// timeouts, and the limits on what clients can make the process hold.
//
// A request takes one of two paths:
//
//   - The fast path (fastpath.go, parse.go) answers a plain GET or HEAD of a short link. It reads the request in place
//     and writes the response with one system call, which takes a fraction of the CPU that net/http would.
//   - Every other request is passed on to net/http (handover.go). There handler.go reads its body into memory
//     (body.go), calls the right handler, and sends the response (response.go). net/http gets the bytes as they were
//     sent, except that a stray "%" in the path of a short link is escaped (escape.go).
//
// Neither path decides anything about links. Both call the same redirect.Handler.
//
// The head of every request is received by the fast path, so one piece of code enforces the timeouts and the limits on
// heads, and a connection returns to the fast path after each request that net/http has served. The fast path never
// frames a body: only net/http reads Content-Length and Transfer-Encoding.
//
// On the HTTPS port, HTTP/1.1 takes the same two paths after its handshake (tls.go, tls_stream.go). HTTP/2 is left to
// net/http, and has the same limits and handlers (http2.go).
//
// Requests get their IDs in record.go, and are logged and counted by package reqlog.
//
// All timeouts are in timeouts.go, and all limits on sizes and counts are in limits.go.
package server

package server

// This file reads request bodies. Handlers get a body whole and in memory, so
// the aim is to bound that memory over all connections, without letting a flood
// of anonymous requests lock out other clients.
//
// The memory for a body comes from one of three sources:
//
//  1. The first freeBodyBytes are free, so small requests always get through.
//  2. Up to maxBodyBytes, a body is charged to the general budget. Its buffer
//     doubles as the bytes arrive, so a client that announces a large body and
//     sends nothing takes nothing from the budget.
//  3. A body that exceeds maxBodyBytes, or finds the general budget used up, is
//     charged to the large-body budget. Only requests that AppHandler.BodyLimit
//     allows may use that, which are authenticated batches and imports. They also
//     get largeBodyReadTimeout to arrive.
//
// Nothing waits for a budget. A body that is too large is rejected with 413, and
// one for which there is no memory at the moment with 503.
//
// fasthttp calls in at two points. checkHead runs once the head has been parsed,
// and finds the bodies that can be rejected unread. receiveBody runs just before
// the handler, and either sends that rejection or reads the body.

import (
	"errors"
	"io"
	"time"

	"github.com/valyala/fasthttp"
)

// chunkedLength is the content length that fasthttp reports for a chunked body,
// whose size is not known in advance.
const chunkedLength = -1

// checkHead cannot respond, and has only the request's header to write to. So it
// passes its reason for a rejection to receiveBody in this header field. A client
// that sends the field itself only gets its own request rejected.
const (
	headerRejectReason = "Atajo-Refusal"

	reasonBodyTooLarge  = "large"
	reasonTooManyFields = "fields"
)

var errBodyBudgetExhausted = errors.New("the budget for bodies is used up")

// checkHead marks a request for rejection if its head shows that its body is not
// acceptable.
func (s *Server) checkHead(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	length := header.ContentLength()
	hasBody := length > 0 || length == chunkedLength
	if !hasBody {
		return fasthttp.RequestConfig{}
	}

	if hasTooManyFields(header) {
		markRejected(header, reasonTooManyFields)
	} else if length > maxBodyBytes && length > s.appBodyLimit(header) {
		markRejected(header, reasonBodyTooLarge)
	}
	return fasthttp.RequestConfig{}
}

// markRejected leaves the reason for receiveBody to find. It also makes the
// request look as if it had no body, so that fasthttp neither waits for the body
// nor asks for it with "100 Continue".
func markRejected(header *fasthttp.RequestHeader, reason string) {
	header.SetContentLength(0)
	header.Del(fasthttp.HeaderExpect)
	header.Set(headerRejectReason, reason)
}

// appBodyLimit returns the size of body that the app handler allows a request.
// It returns 0 if the request may not use the large-body budget, if its URL is
// invalid, or if the app handler panics.
func (s *Server) appBodyLimit(header *fasthttp.RequestHeader) int {
	defer func() {
		if cause := recover(); cause != nil {
			s.logPanic(cause)
		}
	}()
	head, err := newHTTPRequest(header)
	if err != nil {
		return 0
	}
	return s.config.App.BodyLimit(head)
}

// receiveBody reads the request's body into memory, and reports whether it did.
// If it did not, it has written an error response. The connection is then closed,
// because the rest of the body would be taken for the next request.
func (s *Server) receiveBody(ctx *fasthttp.RequestCtx) bool {
	switch string(ctx.Request.Header.Peek(headerRejectReason)) {
	case reasonTooManyFields:
		rejectTooManyFields(ctx)
	case reasonBodyTooLarge:
		rejectBodyTooLarge(ctx)
	default:
		err := s.readBody(ctx)
		if err == nil {
			return true
		}
		rejectUnreadable(ctx, err)
	}
	ctx.SetConnectionClose()
	return false
}

// readBody replaces the request's body stream with a buffer that holds all of it.
// Besides read errors, it may return fasthttp.ErrBodyTooLarge and
// errBodyBudgetExhausted.
func (s *Server) readBody(ctx *fasthttp.RequestCtx) error {
	stream := ctx.RequestBodyStream()
	length := ctx.Request.Header.ContentLength()

	var body []byte
	for len(body) != length { // a chunked body leaves the loop at EOF instead
		if len(body) == cap(body) {
			size, err := s.reserveBuffer(ctx, length, len(body))
			if errors.Is(err, fasthttp.ErrBodyTooLarge) && atEOF(stream) {
				break // a chunked body of exactly the allowed size
			}
			if err != nil {
				return err
			}
			body = append(make([]byte, 0, size), body...)
		}

		n, err := stream.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if length == chunkedLength && errors.Is(err, io.EOF) {
			break
		}
		if err != nil && len(body) != length {
			return err
		}
	}
	ctx.Request.SetBodyRaw(body)
	return nil
}

// atEOF reports whether stream has ended. If it has not, one byte of it is lost.
func atEOF(stream io.Reader) bool {
	n, err := stream.Read(make([]byte, 1))
	return n == 0 && errors.Is(err, io.EOF)
}

// reserveBuffer returns the next size for a body's buffer, which is full at
// oldSize bytes, and charges the growth to a budget. length is the request's
// content length, or chunkedLength.
func (s *Server) reserveBuffer(ctx *fasthttp.RequestCtx, length, oldSize int) (int, error) {
	newSize := max(freeBodyBytes, 2*oldSize)
	if length != chunkedLength {
		newSize = min(newSize, length)
	}

	isLarge := length > maxBodyBytes || newSize > maxBodyBytes
	if !isLarge {
		if newSize <= freeBodyBytes || s.budgets.generalBodies.tryAcquire(ctx, newSize-oldSize) {
			return newSize, nil
		}
	}

	// The rest needs the app handler's permission. A client that has it is trusted
	// to send what it announces, so a body of known length gets its buffer at once.
	switch {
	case length == chunkedLength:
		newSize = min(newSize, s.appBodyLimit(&ctx.Request.Header))
	case length > maxBodyBytes:
		newSize = length // checkHead has already asked the app handler
	default:
		newSize = min(length, s.appBodyLimit(&ctx.Request.Header))
	}
	if err := s.chargeLargeBody(ctx, oldSize, newSize); err != nil {
		return 0, err
	}
	return newSize, nil
}

// chargeLargeBody charges the growth of a buffer to the large-body budget, and
// extends the read timeout. If allowedSize is no more than oldSize, the app
// handler does not let the buffer grow.
func (s *Server) chargeLargeBody(ctx *fasthttp.RequestCtx, oldSize, allowedSize int) error {
	if allowedSize <= oldSize {
		if oldSize >= maxBodyBytes {
			return fasthttp.ErrBodyTooLarge
		}
		// The body would be acceptable if the general budget had room.
		return errBodyBudgetExhausted
	}
	if !s.budgets.largeBodies.tryAcquire(ctx, allowedSize-oldSize) {
		return errBodyBudgetExhausted
	}
	return ctx.SetReadDeadline(time.Now().Add(largeBodyReadTimeout))
}

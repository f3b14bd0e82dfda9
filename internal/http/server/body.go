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
//     get largeBodyReadTimeout to arrive. One account may hold only a share of
//     this budget, so that its slow uploads leave room for those of others.
//
// Nothing waits for a budget. A body that is too large is rejected with 413, and
// one for which there is no memory at the moment with 503. So is one whose limit
// the app handler cannot tell, as when the database is down.
//
// A short link with the status 307 or 308 redirects a request whose body does not
// fit all the same. That body is read and dropped, and takes no memory.

import (
	"errors"
	"io"
	"net/http"
	"time"

	"atajo/internal/http/httpx"
)

// chunkedLength is the ContentLength of a chunked body, whose size is not known in advance.
const chunkedLength = -1

// bodyReader reads the body of one request.
type bodyReader struct {
	server    *Server
	request   *http.Request
	deadlines deadlines
	charges   *charges
	limit     httpx.BodyLimit // zero until the app handler has been asked
}

// bodyLimitError is an error from AppHandler.BodyLimit.
type bodyLimitError struct{ error }

func (e bodyLimitError) Unwrap() error { return e.error }

// readBody returns the whole body of a request. If its head shows that the body is not acceptable, readBody fails
// without reading, so a client that waits for "100 Continue" is not asked to send it. start is when the request
// began to arrive. The body's memory is charged to the response.
func (s *Server) readBody(r *http.Request, response *responseWriter, start time.Time) ([]byte, error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	if countFields(r) > maxHeaderFields {
		return nil, tooManyFields()
	}
	reader := bodyReader{server: s, request: r, deadlines: response.deadlines, charges: &response.charges}
	if r.ContentLength > maxBodyBytes {
		if err := reader.askAppForLimit(); err != nil {
			return nil, err
		}
		if r.ContentLength > int64(reader.limit.Bytes) {
			return nil, bodyTooLarge()
		}
	}
	if err := response.deadlines.SetReadDeadline(start.Add(readTimeout)); err != nil {
		return nil, err
	}
	return reader.readAll()
}

// countFields returns the number of header fields that were sent. net/http keeps two of them apart from the rest.
func countFields(r *http.Request) int {
	count := len(r.TransferEncoding)
	if r.Host != "" {
		count++
	}
	for _, values := range r.Header {
		count += len(values)
	}
	return count
}

func (b *bodyReader) readAll() ([]byte, error) {
	stream := b.request.Body
	length := int(b.request.ContentLength)

	var body []byte
	for len(body) != length { // a chunked body leaves the loop at EOF instead
		if len(body) == cap(body) {
			size, err := b.reserveBuffer(length, len(body))
			if errors.Is(err, bodyTooLarge()) && atEOF(stream) {
				break // a chunked body of exactly the allowed size
			}
			if err != nil {
				return nil, err
			}
			body = append(make([]byte, 0, size), body...)
		}

		n, err := stream.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if length == chunkedLength && errors.Is(err, io.EOF) {
			break
		}
		if err != nil && len(body) != length {
			return nil, err
		}
	}
	return body, nil
}

// atEOF reports whether stream has ended. If it has not, one byte of it is lost.
func atEOF(stream io.Reader) bool {
	n, err := stream.Read(make([]byte, 1))
	return n == 0 && errors.Is(err, io.EOF)
}

// askAppForLimit sets b.limit. That stays zero if the request may not use the large-body budget.
func (b *bodyReader) askAppForLimit() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = bodyLimitError{newPanicError(cause)}
		}
	}()
	b.limit, err = b.server.config.App.BodyLimit(b.request)
	if err != nil {
		return bodyLimitError{err}
	}
	return nil
}

// reserveBuffer returns the next size for a body's buffer, which is full at oldSize bytes, and charges the growth to a
// budget. length is the request's content length, or chunkedLength.
func (b *bodyReader) reserveBuffer(length, oldSize int) (int, error) {
	newSize := max(freeBodyBytes, 2*oldSize)
	if length != chunkedLength {
		newSize = min(newSize, length)
	}

	isLarge := length > maxBodyBytes || newSize > maxBodyBytes
	if !isLarge {
		if newSize <= freeBodyBytes || b.charges.tryAcquire(b.server.budgets.generalBodies, newSize-oldSize) {
			return newSize, nil
		}
	}

	// The rest needs the app handler's permission. A client that has it is trusted to send what it announces, so a
	// body of known length gets its buffer at once.
	if length != chunkedLength {
		newSize = length
	}
	if length <= maxBodyBytes { // For a longer body, readBody has already asked the app handler.
		if err := b.askAppForLimit(); err != nil {
			return 0, err
		}
		newSize = min(newSize, b.limit.Bytes)
	}
	if err := b.chargeLargeBody(oldSize, newSize); err != nil {
		return 0, err
	}
	return newSize, nil
}

// chargeLargeBody charges the growth of a buffer to the large-body budget, and extends the read timeout. If allowedSize
// is no more than oldSize, the app handler does not let the buffer grow.
func (b *bodyReader) chargeLargeBody(oldSize, allowedSize int) error {
	if allowedSize <= oldSize {
		if oldSize >= maxBodyBytes {
			return bodyTooLarge()
		}
		return serverBusy() // The body would be acceptable if the general budget had room.
	}
	budgets := b.server.budgets
	growth := allowedSize - oldSize
	if !b.charges.tryAcquireShare(budgets.largeBodyShares, b.limit.AccountID, growth) {
		return serverBusy()
	}
	if !b.charges.tryAcquire(budgets.largeBodies, growth) {
		return serverBusy()
	}
	return b.deadlines.SetReadDeadline(time.Now().Add(largeBodyReadTimeout))
}

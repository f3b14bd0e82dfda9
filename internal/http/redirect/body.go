package redirect

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	chunked = -1 // as a length

	// refusalField carries a verdict from screen, which sees only the head, to
	// receive. A client that sends it gets only itself refused.
	refusalField                = "Atajo-Refusal"
	refusedLarge, refusedFields = "large", "fields"
)

var errBusy = errors.New("the budget for bodies is used up")

// screen runs before a body is read, and keeps fasthttp from waiting for one
// that will be refused.
func (l *limits) screen(header *fasthttp.RequestHeader) fasthttp.RequestConfig {
	var refusal string
	switch length := header.ContentLength(); {
	case length <= 0 && length != chunked:
	case crowded(header):
		refusal = refusedFields
	case length > maxBodyBytes && length > l.leave(header):
		refusal = refusedLarge
	}
	if refusal != "" {
		header.SetContentLength(0)
		header.Del(fasthttp.HeaderExpect)
		header.Set(refusalField, refusal)
	}
	return fasthttp.RequestConfig{}
}

// leave returns the size of body that the product allows this request, or 0.
func (l *limits) leave(header *fasthttp.RequestHeader) int {
	defer func() { l.logPanic(recover()) }()
	r, err := requestHead(header)
	if err != nil {
		return 0
	}
	return l.App.BodyLimit(r)
}

// receive reads the body into memory. If it returns false, it has answered.
func (l *limits) receive(ctx *fasthttp.RequestCtx) bool {
	var err error
	switch string(ctx.Request.Header.Peek(refusalField)) {
	case refusedFields:
		writeProblem(ctx, http.StatusRequestHeaderFieldsTooLarge, "a request with a body may have 100 header fields")
		discardBody(ctx.Conn())
	case refusedLarge:
		refuseUnreadable(ctx, fasthttp.ErrBodyTooLarge)
	default:
		if err = l.read(ctx); err == nil {
			return true
		}
		if errors.Is(err, errBusy) {
			refuseBusy(ctx)
			discardBody(ctx.Conn())
		} else {
			refuseUnreadable(ctx, err)
		}
	}
	ctx.SetConnectionClose()
	return false
}

func (l *limits) read(ctx *fasthttp.RequestCtx) error {
	stream, length := ctx.RequestBodyStream(), ctx.Request.Header.ContentLength()
	var body []byte
	for len(body) != length {
		if len(body) == cap(body) {
			size, err := l.room(ctx, length, len(body))
			if errors.Is(err, fasthttp.ErrBodyTooLarge) && atEnd(stream) {
				break
			} else if err != nil {
				return err
			}
			body = append(make([]byte, 0, size), body...)
		}
		n, err := stream.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
		if errors.Is(err, io.EOF) && length == chunked {
			break
		} else if err != nil && len(body) != length {
			return err
		}
	}
	ctx.Request.SetBodyRaw(body)
	return nil
}

func atEnd(stream io.Reader) bool {
	n, err := stream.Read(make([]byte, 1))
	return n == 0 && errors.Is(err, io.EOF)
}

// room borrows for a body that has filled its buffer, and returns the next size.
// A stranger borrows as the bytes arrive, so that to announce a body takes nothing.
func (l *limits) room(ctx *fasthttp.RequestCtx, length, held int) (int, error) {
	size := max(freeBytes, 2*held)
	if length != chunked {
		size = min(size, length)
	}
	if max(size, length) <= maxBodyBytes && (size <= freeBytes || l.anyBodies.lend(ctx, size-held)) {
		return size, nil
	}

	allowed := length // as screen has found
	if length <= maxBodyBytes {
		allowed = l.leave(&ctx.Request.Header)
	}
	if size = min(size, allowed); length != chunked {
		size = min(length, allowed)
	}
	switch {
	case size <= held && held >= maxBodyBytes:
		return 0, fasthttp.ErrBodyTooLarge
	case size <= held || !l.trustedBodies.lend(ctx, size-held):
		return 0, errBusy
	}
	return size, ctx.SetReadDeadline(time.Now().Add(largeReadPatience))
}

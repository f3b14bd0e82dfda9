package redirect

import (
	"iter"
	"strconv"
)

// Response is the answer to a Request: a redirect, a page or the answer to a CORS preflight. The server writes it, and
// may reuse it after Reset.
type Response struct {
	Status int
	// Body is the HTML of a page. It is set for a HEAD too, so that the server can send its length.
	Body string
	// Cause is the error behind a status of 500 or more. It is for the log, and not for the visitor.
	Cause error

	location          string
	securityPolicy    string
	allow             string
	retryAfterSeconds int
	allowsAnyOrigin   bool

	// targetBuffer holds a location that was built for this response.
	targetBuffer []byte
}

// Reset empties the response, and keeps its buffer.
func (r *Response) Reset() {
	*r = Response{targetBuffer: r.targetBuffer[:0]}
}

// Headers returns the names and values of the response's header fields. Date and the fields that frame the message are
// left to the server.
func (r *Response) Headers() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		fields := [...]struct{ name, value string }{
			{"Location", r.location},
			{"Cache-Control", "no-store"}, // Without it, a browser would keep a 301 or 308 for ever.
			{"Content-Type", r.ifPage("text/html; charset=utf-8")},
			{"Content-Security-Policy", r.securityPolicy},
			{"Referrer-Policy", r.ifPage("no-referrer")},
			{"Allow", r.allow},
			{"Retry-After", r.retryAfter()},
		}
		for i := range fields {
			if fields[i].value != "" && !yield(fields[i].name, fields[i].value) {
				return
			}
		}
		if r.allowsAnyOrigin {
			r.yieldCORSHeaders(yield)
		}
	}
}

func (r *Response) ifPage(value string) string {
	if r.Body == "" {
		return ""
	}
	return value
}

func (r *Response) retryAfter() string {
	if r.retryAfterSeconds == 0 {
		return ""
	}
	return strconv.Itoa(r.retryAfterSeconds)
}

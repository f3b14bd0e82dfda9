package redirect

import "net/http"

// A script on another origin can fetch a short URL, and read the answer of a target that allows it. For that the
// redirect must allow the origin too. It does so only for a request that names one, so that an ordinary visit pays
// nothing. No Vary header is needed, because no response may be stored.
//
// Pages never allow another origin. A script could otherwise use its visitor's browser to read the forms and previews
// of a server on a private network. Credentials are never allowed.

const (
	// preflightHeaders allows every request header, since only the target knows which it needs. The wildcard does not
	// cover Authorization.
	preflightHeaders       = "Authorization, *"
	preflightMaxAgeSeconds = "3600"
	// preflightMethods allows every method, since the link may have the status 307 or 308.
	preflightMethods = "GET, HEAD, POST, PUT, PATCH, DELETE, *"
)

// isPreflight reports whether a browser is asking if a script may send a request.
func (r *Request) isPreflight() bool {
	return r.Method == http.MethodOptions && r.hasOrigin && r.asksForMethod
}

// answerPreflight gives the same answer for every code. It needs no look-up, and so reveals nothing about a link.
func answerPreflight(response *Response) {
	response.Status = http.StatusNoContent
	response.allowsAnyOrigin = true
}

// yieldCORSHeaders yields the header fields of a response that allows any origin.
func (r *Response) yieldCORSHeaders(yield func(name, value string) bool) {
	fields := [...]struct{ name, value string }{
		{"Access-Control-Allow-Origin", "*"},
		{"Access-Control-Allow-Methods", preflightMethods},
		{"Access-Control-Allow-Headers", preflightHeaders},
		{"Access-Control-Max-Age", preflightMaxAgeSeconds},
	}
	needed := fields[:1]
	if r.Status == http.StatusNoContent {
		needed = fields[:]
	}
	for _, field := range needed {
		if !yield(field.name, field.value) {
			return
		}
	}
}

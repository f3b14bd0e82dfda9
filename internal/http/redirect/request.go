package redirect

import (
	"net/netip"
	"strings"
	"time"
)

// Request is an HTTP request, reduced to what a visit depends on. The server fills it in, from its own parser or from
// net/http, and may reuse it after Reset.
//
// Its strings may point into a buffer that the server overwrites after the response. Whatever must outlive the
// request has to be cloned.
type Request struct {
	Method string
	// URI is the path and the query, exactly as they were sent.
	URI  string
	Host string
	// Peer is the address at the other end of the connection, which may be that of a proxy.
	Peer netip.Addr
	// IsTLS says that the request has come to the server's own HTTPS port.
	IsTLS bool
	// Conn is the state of the connection. It may be nil.
	Conn *ConnState
	// Time is when the request was read.
	Time time.Time
	// Body is the body of a POST.
	Body []byte
	// BodyOmitted is set if the body is too large to read. A link that only sends the client on with it can answer.
	BodyOmitted bool

	// Handler.ReadHeader sets these.
	userAgent      string
	referrer       string
	acceptLanguage string
	contentType    string
	country        string
	forwardedFor   []string
	cookies        []string
	proxyUsers     []string // the values of Config.AuthHeader
	forwardedProto string
	requireHTTPS   string
	prefetch       bool
	hasOrigin      bool
	asksForMethod  bool // has Access-Control-Request-Method

	// codeBuffer holds the code after its percent escapes are decoded.
	codeBuffer []byte
}

// Reset empties the request, and keeps its buffers.
func (r *Request) Reset() {
	clear(r.forwardedFor)
	clear(r.cookies)
	clear(r.proxyUsers)
	*r = Request{
		forwardedFor: r.forwardedFor[:0],
		cookies:      r.cookies[:0],
		proxyUsers:   r.proxyUsers[:0],
		codeBuffer:   r.codeBuffer[:0],
	}
}

// splitURI returns the path without its leading slash, and the query. A client should not send a fragment, but if it
// does, that is part of neither.
func (r *Request) splitURI() (path, query string) {
	uri, _, _ := strings.Cut(r.URI, "#")
	path, query, _ = strings.Cut(uri, "?")
	return strings.TrimPrefix(path, "/"), query
}

// ReadHeader records a header field in r, if a visit depends on it. The name may be in any case. Of a repeated field
// the first value counts, except that every X-Forwarded-For, Cookie and Config.AuthHeader does, in order.
func (h *Handler) ReadHeader(r *Request, name, value string) {
	is := func(want string) bool {
		return len(name) == len(want) && (name == want || strings.EqualFold(name, want))
	}
	switch {
	case is("User-Agent"):
		setIfEmpty(&r.userAgent, value)
	case is("Referer"):
		setIfEmpty(&r.referrer, value)
	case is("X-Forwarded-For"):
		r.forwardedFor = append(r.forwardedFor, value)
	case is("Accept-Language"):
		setIfEmpty(&r.acceptLanguage, value)
	case is("Content-Type"):
		setIfEmpty(&r.contentType, value)
	case is("X-Forwarded-Proto"):
		setIfEmpty(&r.forwardedProto, value)
	case is(headerRequireHTTPS):
		setIfEmpty(&r.requireHTTPS, value)
	case is("Origin"):
		r.hasOrigin = true
	case is("Access-Control-Request-Method"):
		r.asksForMethod = true
	case is("Sec-Purpose"), is("Purpose"), is("X-Moz"), is("X-Purpose"):
		r.prefetch = r.prefetch || strings.HasPrefix(value, "prefetch") || value == "preview"
	case is("Cookie"):
		r.cookies = append(r.cookies, value)
	case is(h.config.AuthHeader) && value != "":
		r.proxyUsers = append(r.proxyUsers, value)
	}
	if is(h.config.CountryHeader) {
		setIfEmpty(&r.country, value)
	}
}

func setIfEmpty(field *string, value string) {
	if *field == "" {
		*field = value
	}
}

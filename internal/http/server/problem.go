package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"atajo/internal/http/httpx"
	"atajo/internal/http/reqlog"
)

// problem is an error with which the server itself rejects a request. It is sent in the API's format, problem details
// in JSON.
type problem struct {
	status int
	detail string
}

func (p problem) Error() string { return p.detail }

// isServerFault reports whether the request could have been served. The other statuses from 500 up are for a request
// that is not valid.
func (p problem) isServerFault() bool {
	return p.status == http.StatusInternalServerError || p.status == http.StatusServiceUnavailable
}

func requestTimedOut() problem {
	return problem{http.StatusRequestTimeout, "the request took too long to arrive"}
}

func requestLineTooLong() problem {
	return problem{http.StatusRequestURITooLong, "the request's path and query must fit in 20 KiB"}
}

func headTooLarge() problem {
	return problem{http.StatusRequestHeaderFieldsTooLarge, "the request's headers must fit in 16 KiB"}
}

func tooManyFields() problem {
	return problem{http.StatusRequestHeaderFieldsTooLarge, "a request with a body may have 100 header fields"}
}

func bodyTooLarge() problem {
	const detail = "the request's body is too large; send less at once, and a valid API key with a batch over 1 MiB; " +
		"an import takes a key with the write scope and 64 MiB, and atajo import any size; " +
		"a blocklist takes an admin key and 64 MiB, and atajo block load 128 MiB"
	return problem{http.StatusRequestEntityTooLarge, detail}
}

// serverBusy is for a request that finds a budget used up.
func serverBusy() problem {
	return problem{http.StatusServiceUnavailable, "too many large requests are under way; try again in a moment"}
}

func tooManyStreams() problem {
	return problem{http.StatusServiceUnavailable, "too many requests of HTTP/2 are under way"}
}

// httpsRequired is an error and not a redirect, which a client would follow while it went on exposing its key.
func httpsRequired() problem {
	const detail = "the API needs https://; replace any key that this request has sent in the clear"
	return problem{http.StatusForbidden, detail}
}

func plainRequestOnTLSPort() problem {
	return problem{http.StatusBadRequest, "this port serves HTTPS; begin the address with https://"}
}

// internalError is for a request to the API whose handler has panicked.
func internalError() problem {
	return problem{http.StatusInternalServerError, "something went wrong; the server's log has the cause"}
}

// invalidRequest is for a request that net/http cannot read, or rejects with the given status.
func invalidRequest(status int) problem {
	return problem{status, `the request is not valid HTTP; if its path has a "%", write that as "%25"`}
}

// problemFor returns the problem for an error from readBody.
func problemFor(err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	if _, ok := errors.AsType[bodyLimitError](err); ok {
		httpErr := httpx.ToHTTPError(err)
		return problem{httpErr.Status, httpErr.Message}
	}
	if isTimeout(err) {
		return requestTimedOut()
	}
	return problem{http.StatusBadRequest, "the request is not valid HTTP: its body is cut short or malformed"}
}

// retryAfter returns how long the client is asked to wait, or 0 if a retry would not help.
func (p problem) retryAfter() time.Duration {
	if p.status != http.StatusServiceUnavailable {
		return 0
	}
	return time.Second
}

func (p problem) header() http.Header {
	header := http.Header{"Content-Type": {"application/problem+json"}}
	httpx.SetRetryAfter(header, p.retryAfter())
	return header
}

func (p problem) body(entry *reqlog.Entry) []byte {
	detail := p.detail
	if p.isServerFault() {
		detail = entry.WithID(detail)
	}
	fields := map[string]any{
		"type":   "about:blank",
		"title":  http.StatusText(p.status),
		"status": p.status,
		"code":   httpx.GeneralCode(p.status),
		"detail": detail,
	}
	body, _ := json.Marshal(fields) // strings and numbers cannot fail
	return append(body, '\n')
}

// appendProblem appends a whole response that also closes the connection, for a request that reaches no handler.
func appendProblem(b []byte, p problem, entry *reqlog.Entry) []byte {
	body := p.body(entry)
	b = appendStatusLine(b, p.status)
	b = appendField(b, "Date", time.Now().UTC().Format(http.TimeFormat))
	header := p.header()
	httpx.AllowAnyOrigin(header) // The path is not known, and may be the API's. The response reveals nothing.
	for name, values := range header {
		b = appendField(b, name, values[0])
	}
	b = appendField(b, reqlog.IDHeader, entry.ID)
	b = appendField(b, "Content-Length", strconv.Itoa(len(body)))
	b = appendField(b, "Connection", "close")
	b = append(b, "\r\n"...)
	return append(b, body...)
}

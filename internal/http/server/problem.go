package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"
)

// problem is an error with which the server itself rejects a request. It is sent in the API's format, problem details
// in JSON.
type problem struct {
	status int
	detail string
}

func (p problem) Error() string { return p.detail }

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
		"an import takes an admin's key and 64 MiB, and atajo import any size"
	return problem{http.StatusRequestEntityTooLarge, detail}
}

// serverBusy is for a request that finds a budget used up.
func serverBusy() problem {
	return problem{http.StatusServiceUnavailable, "too many large requests are under way; try again in a moment"}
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
	if isTimeout(err) {
		return requestTimedOut()
	}
	return problem{http.StatusBadRequest, "the request is not valid HTTP: its body is cut short or malformed"}
}

func (p problem) header() http.Header {
	header := http.Header{"Content-Type": {"application/problem+json"}}
	if p.status == http.StatusServiceUnavailable {
		header.Set("Retry-After", "1")
	}
	return header
}

func (p problem) body() []byte {
	fields := map[string]any{"title": http.StatusText(p.status), "status": p.status, "detail": p.detail}
	body, _ := json.Marshal(fields) // strings and numbers cannot fail
	return append(body, '\n')
}

// appendProblem appends a whole response that also closes the connection, for a request that reaches no handler.
func appendProblem(b []byte, p problem) []byte {
	body := p.body()
	b = appendStatusLine(b, p.status)
	b = appendField(b, "Date", time.Now().UTC().Format(http.TimeFormat))
	for name, values := range p.header() {
		b = appendField(b, name, values[0])
	}
	b = appendField(b, "Content-Length", strconv.Itoa(len(body)))
	b = appendField(b, "Connection", "close")
	b = append(b, "\r\n"...)
	return append(b, body...)
}

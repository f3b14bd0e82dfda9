package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"
)

const formContentType = "application/x-www-form-urlencoded"

// object is a JSON object.
type object = map[string]any

// client sends requests to one node. It keeps no cookies and follows no redirects.
type client struct {
	node   *node
	key    string // An API key to send as a bearer token, or "" for anonymous requests.
	header http.Header
}

// withKey returns a client that authenticates with an API key.
func (n *node) withKey(key string) client {
	return client{node: n, key: key, header: http.Header{}}
}

// visitor returns an anonymous client.
func (n *node) visitor() client {
	return n.withKey("")
}

// visitorAt returns an anonymous client that sends its requests to another host name.
func (n *node) visitorAt(host string) client {
	return n.visitor().with("Host", host)
}

// visitorFrom returns an anonymous client that sends an address, or a chain of
// them, in X-Forwarded-For.
func (n *node) visitorFrom(forwardedFor string) client {
	return n.visitor().with("X-Forwarded-For", forwardedFor)
}

// visit requests a short link anonymously. The code must be escaped where a
// browser would escape it, and may be followed by a query.
func (n *node) visit(code string) response {
	n.t.Helper()
	return n.visitor().get("/" + code)
}

// visitAll expects each link to redirect to its target.
func (n *node) visitAll(links []link) {
	n.t.Helper()
	for _, l := range links {
		n.visit(l.Code).expectRedirect(l.URL)
	}
}

// with returns a copy of the client that also sends the given header.
func (c client) with(name, value string) client {
	c.header = c.header.Clone()
	c.header.Add(name, value)
	return c
}

// try sends a request, and returns an error if no whole response arrives. It never
// fails the test, so any goroutine may call it. A string body is sent unchanged,
// and any other that is not nil is sent as JSON.
func (c client) try(method, path string, body any) (response, error) {
	var data []byte
	switch body := body.(type) {
	case nil:
	case string:
		data = []byte(body)
	default:
		encoded, err := json.Marshal(body)
		if err != nil {
			return response{}, err
		}
		data = encoded
		c = c.with("Content-Type", "application/json")
	}
	if c.key != "" {
		c = c.with("Authorization", "Bearer "+c.key)
	}
	return c.node.send(method, "http://"+c.node.address+path, c.header, data)
}

// do is like try, but stops the test if no whole response arrives.
func (c client) do(method, path string, body any) response {
	c.node.t.Helper()
	r, err := c.try(method, path, body)
	must(c.node.t, err)
	return r
}

func (c client) get(path string) response             { return c.do("GET", path, nil) }
func (c client) post(path string, body any) response  { return c.do("POST", path, body) }
func (c client) patch(path string, body any) response { return c.do("PATCH", path, body) }
func (c client) delete(path string) response          { return c.do("DELETE", path, nil) }

// tryPassword submits the form of a password-protected link. Like try, it never fails the test.
func (c client) tryPassword(code, password string) (response, error) {
	form := url.Values{"password": {password}}
	return c.with("Content-Type", formContentType).try("POST", "/"+code, form.Encode())
}

// unlock is like tryPassword, but stops the test if no whole response arrives.
func (c client) unlock(code, password string) response {
	c.node.t.Helper()
	r, err := c.tryPassword(code, password)
	must(c.node.t, err)
	return r
}

// send sends a request to a full URL with the node's HTTP client.
func (n *node) send(method, fullURL string, header http.Header, body []byte) (response, error) {
	request, err := http.NewRequest(method, fullURL, bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}
	request.Header = header.Clone()
	request.Host = header.Get("Host") // net/http ignores a Host in the header map.
	received, err := n.http.Do(request)
	if err != nil {
		return response{}, err
	}
	defer received.Body.Close()
	return newResponse(n.t, method+" "+request.URL.RequestURI(), received)
}

// rawRequest sends a request line and header lines that net/http would reject or
// rewrite. It sends no body.
func (n *node) rawRequest(methodAndPath string, headers ...string) response {
	n.t.Helper()
	conn, err := net.Dial("tcp", n.address)
	must(n.t, err)
	defer conn.Close()
	must(n.t, conn.SetDeadline(time.Now().Add(waitTimeout)))

	lines := append([]string{methodAndPath + " HTTP/1.1", "Host: " + n.address}, headers...)
	_, err = io.WriteString(conn, strings.Join(lines, "\r\n")+"\r\n\r\n")
	must(n.t, err)

	received, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(n.t, err)
	defer received.Body.Close()
	r, err := newResponse(n.t, methodAndPath, received)
	must(n.t, err)
	return r
}

// response is an HTTP response whose body has been read.
type response struct {
	t       *testing.T
	request string // The request's method and path, for failure messages.
	status  int
	header  http.Header
	body    string
}

// newResponse reads the body of a response. The caller closes it.
func newResponse(t *testing.T, request string, received *http.Response) (response, error) {
	body, err := io.ReadAll(received.Body)
	return response{
		t:       t,
		request: fmt.Sprintf("%.120s", request),
		status:  received.StatusCode,
		header:  received.Header,
		body:    string(body),
	}, err
}

// expect stops the test unless the response has the given status.
func (r response) expect(status int) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: got %d, want %d: %.500s", r.request, r.status, status, r.body)
	}
	return r
}

// expectRedirect expects 302 Found, which is how a short link redirects.
func (r response) expectRedirect(location string) {
	r.t.Helper()
	r.expect(302)
	equal(r.t, r.request+": Location", r.header.Get("Location"), location)
}

// expectSeeOther expects 303 See Other, which is how the dashboard and the
// password form of a link redirect.
func (r response) expectSeeOther(location string) {
	r.t.Helper()
	r.expect(303)
	equal(r.t, r.request+": Location", r.header.Get("Location"), location)
}

// expectProblem expects an RFC 9457 problem whose detail contains each of the parts.
func (r response) expectProblem(status int, parts ...string) response {
	r.t.Helper()
	r.expect(status)
	equal(r.t, r.request+": Content-Type", r.header.Get("Content-Type"), "application/problem+json")
	p := decode[problem](r)
	needsCode := !strings.Contains(r.request, " /rest/") // Shlink's problems have a type instead.
	if p.Status != status || p.Title == "" || p.Detail == "" || (needsCode && p.Code == "") {
		r.t.Errorf("%s: the problem needs its status, a code, a title and a detail: %s", r.request, r.body)
	}
	contains(r.t, r.request+": the detail", p.Detail, parts...)
	return r
}

// expectRetryAfter expects a Retry-After header of at least one second.
func (r response) expectRetryAfter() {
	r.t.Helper()
	retryAfter := r.header.Get("Retry-After")
	seconds, err := strconv.Atoi(retryAfter)
	if err != nil || seconds < 1 {
		r.t.Errorf("%s: Retry-After is %q", r.request, retryAfter)
	}
}

// decode parses a response's body as JSON.
func decode[T any](r response) T {
	r.t.Helper()
	var value T
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		r.t.Fatalf("%s: %v: %.500s", r.request, err, r.body)
	}
	return value
}

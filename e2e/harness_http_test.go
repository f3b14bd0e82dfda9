package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// object is a JSON object to send.
type object = map[string]any

// client makes requests with one key, or with none. It follows no redirect.
type client struct {
	node   *node
	key    string
	header http.Header
}

func (n *node) as(key string) client { return client{node: n, key: key, header: http.Header{}} }

func (n *node) visitor() client { return n.as("") }

// visit requests a code, which must be escaped where a browser would escape it.
func (n *node) visit(code string) reply {
	n.t.Helper()
	return n.visitor().get("/" + code)
}

// with returns a client that also sends the given header.
func (c client) with(name, value string) client {
	c.header = c.header.Clone()
	c.header.Add(name, value)
	return c
}

// try is for requests that may get no answer, and for other goroutines than
// the test's. A string is sent as it is, and any other body as JSON.
func (c client) try(method, path string, body any) (reply, error) {
	var data []byte
	if text, ok := body.(string); ok {
		data = []byte(text)
	} else if body != nil {
		var err error
		if data, err = json.Marshal(body); err != nil {
			return reply{}, err
		}
		c = c.with("Content-Type", "application/json")
	}
	if c.key != "" {
		c = c.with("Authorization", "Bearer "+c.key)
	}
	return c.node.send(method, "http://"+c.node.address+path, c.header, data)
}

func (c client) do(method, path string, body any) reply {
	c.node.t.Helper()
	r, err := c.try(method, path, body)
	must(c.node.t, err)
	return r
}

func (c client) get(path string) reply             { return c.do("GET", path, nil) }
func (c client) post(path string, body any) reply  { return c.do("POST", path, body) }
func (c client) patch(path string, body any) reply { return c.do("PATCH", path, body) }
func (c client) delete(path string) reply          { return c.do("DELETE", path, nil) }

func (n *node) send(method, url string, header http.Header, body []byte) (reply, error) {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header, request.Host = header.Clone(), header.Get("Host")
	response, err := n.http.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	return readReply(n.t, method+" "+request.URL.RequestURI(), response)
}

// raw sends a request line and headers that net/http would refuse or rewrite.
func (n *node) raw(methodAndPath string, headers ...string) reply {
	n.t.Helper()
	conn, err := net.Dial("tcp", n.address)
	must(n.t, err)
	defer conn.Close()
	must(n.t, conn.SetDeadline(time.Now().Add(patience)))
	lines := append([]string{methodAndPath + " HTTP/1.1", "Host: " + n.address}, headers...)
	_, err = io.WriteString(conn, strings.Join(lines, "\r\n")+"\r\n\r\n")
	must(n.t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(n.t, err)
	defer response.Body.Close()
	r, err := readReply(n.t, methodAndPath, response)
	must(n.t, err)
	return r
}

// reply is a whole response.
type reply struct {
	t       *testing.T
	request string // names it in failures
	status  int
	header  http.Header
	body    string
}

func readReply(t *testing.T, request string, response *http.Response) (reply, error) {
	body, err := io.ReadAll(response.Body)
	return reply{t, fmt.Sprintf("%.120s", request), response.StatusCode, response.Header, string(body)}, err
}

// is ends the test unless the reply has the given status.
func (r reply) is(status int) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: got %d, want %d: %.500s", r.request, r.status, status, r.body)
	}
	return r
}

func (r reply) leadsTo(target string) {
	r.t.Helper()
	equal(r.t, r.request+": Location", r.is(302).header.Get("Location"), target)
}

// isProblem expects an RFC 9457 problem whose detail has the given parts.
func (r reply) isProblem(status int, parts ...string) reply {
	r.t.Helper()
	equal(r.t, r.request+": Content-Type", r.is(status).header.Get("Content-Type"), "application/problem+json")
	p := decode[problem](r)
	if p.Status != status || p.Title == "" || p.Detail == "" {
		r.t.Errorf("%s: the problem needs its status, a title and a detail: %s", r.request, r.body)
	}
	contains(r.t, r.request+": the detail", p.Detail, parts...)
	return r
}

// asksToRetry expects a Retry-After of a second or more.
func (r reply) asksToRetry() {
	r.t.Helper()
	if seconds, err := strconv.Atoi(r.header.Get("Retry-After")); err != nil || seconds < 1 {
		r.t.Errorf("%s: Retry-After is %q", r.request, r.header.Get("Retry-After"))
	}
}

func decode[T any](r reply) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		r.t.Fatalf("%s: %v: %.500s", r.request, err, r.body)
	}
	return value
}

// traffic repeats a request on several goroutines. Each ends at its first
// request that gets no answer, so all end when the server does.
type traffic struct {
	answered atomic.Int64
	workers  sync.WaitGroup
	mu       sync.Mutex
	replies  []reply
}

func startTraffic(t *testing.T, workers int, request func() (reply, error)) *traffic {
	tr := &traffic{}
	for range workers {
		tr.workers.Go(func() {
			for r, err := request(); err == nil; r, err = request() {
				tr.mu.Lock()
				tr.replies = append(tr.replies, r)
				tr.mu.Unlock()
				tr.answered.Add(1)
			}
		})
	}
	t.Cleanup(tr.workers.Wait)
	return tr
}

// wait returns every reply, once the server has gone.
func (tr *traffic) wait() []reply {
	tr.workers.Wait()
	return tr.replies
}

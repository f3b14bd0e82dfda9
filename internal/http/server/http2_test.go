//go:build unix

package server

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// http2Client sends all of its requests on one connection.
type http2Client struct {
	t         *testing.T
	origin    string
	transport *http.Transport
}

func (s *tlsServer) newHTTP2Client(t *testing.T) *http2Client {
	var protocols http.Protocols
	protocols.SetHTTP2(true)
	transport := &http.Transport{TLSClientConfig: s.clientConfig(), Protocols: &protocols, MaxConnsPerHost: 1}
	t.Cleanup(transport.CloseIdleConnections)
	return &http2Client{t: t, origin: "https://" + s.tlsAddress.String(), transport: transport}
}

func (c *http2Client) send(method, path string, body io.Reader, header http.Header) (reply, error) {
	ctx, cancel := context.WithTimeout(c.t.Context(), waitTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.origin+path, body)
	if err != nil {
		return reply{}, err
	}
	if header != nil {
		request.Header = header
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return reply{Response: response, body: string(text)}, err
}

// expect may be called from any goroutine.
func (c *http2Client) expect(status int, method, path string, body io.Reader, header http.Header) reply {
	c.t.Helper()
	r, err := c.send(method, path, body, header)
	if err != nil {
		c.t.Errorf("%s %s: %v", method, path, err)
		return reply{Response: &http.Response{}}
	}
	if r.StatusCode != status || r.ProtoMajor != 2 {
		c.t.Errorf("%s %s: got %s %d; want %d: %.200s", method, path, r.Proto, r.StatusCode, status, r.body)
	}
	return r
}

func (c *http2Client) get(path string, status int) reply {
	c.t.Helper()
	return c.expect(status, http.MethodGet, path, nil, nil)
}

func TestHTTP2GivesTheAnswersOfHTTP1(t *testing.T) {
	c := startTLSServer(t, echoApp()).newHTTP2Client(t)
	var visits sync.WaitGroup
	for range 10 {
		visits.Go(func() {
			visit := c.expect(302, http.MethodGet, "/query?a=1", nil, http.Header{"Accept-Language": {"de"}})
			if got := visit.Header.Get("Location"); got != target+"de?a=1" {
				t.Errorf("the visit went to %q", got)
			}
			c.get("/unknown", 404)
		})
	}
	visits.Wait()

	c.expect(404, http.MethodHead, "/unknown", nil, nil)
	ofUnknownLength := io.MultiReader(strings.NewReader("hi"))
	call := c.expect(200, http.MethodPut, "/api/x", ofUnknownLength, http.Header{"X-Request-Id": {"mine-12345"}})
	if call.body != "PUT /api/x hi" || call.Header.Get("X-Request-Id") != "mine-12345" {
		t.Errorf("got %v and %q", call.Header, call.body)
	}
}

func TestPathWithAStrayPercentIsAskedForAgainOverHTTP1(t *testing.T) {
	s := startTLSServer(t, echoApp())
	c := s.newHTTP2Client(t)
	// Frames that are split between writes come first, and one of them has bytes that look like a reset.
	body := strings.Repeat("\x00\x00\x04\x03\x00\x00\x00\x00\x01\x00\x00\x00\x01", 5000)
	if got := c.expect(200, http.MethodPut, "/api/x", strings.NewReader(body), nil).body; got != "PUT /api/x "+body {
		t.Error("the response was changed")
	}

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.origin, nil)
	must(t, err)
	request.URL.Opaque = "/100%"
	response, err := c.transport.RoundTrip(request)
	if err == nil {
		_ = response.Body.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "HTTP_1_1_REQUIRED") {
		t.Errorf("got the error %v", err)
	}
	s.dialHTTP1(t).send(requestHead("GET /100%")).expect(302)
}

func TestLimitsOnHeadsAndBodiesHoldForHTTP2(t *testing.T) {
	s := startTLSServer(t, echoApp())
	c := s.newHTTP2Client(t)
	tooLarge := strings.Repeat("x", maxBodyBytes+1)
	c.expect(413, http.MethodPost, "/api/links", strings.NewReader(tooLarge), nil)
	c.expect(413, http.MethodPost, "/api/links", io.MultiReader(strings.NewReader(tooLarge)), nil)
	c.expect(308, http.MethodPost, "/hook", strings.NewReader(tooLarge), nil)

	// The client has been told the limit, and may fail without sending.
	r, err := c.send(http.MethodGet, "/sale", nil, http.Header{"Cookie": {strings.Repeat("c", 2*maxHeadBytes)}})
	if err == nil && r.StatusCode != http.StatusRequestHeaderFieldsTooLarge {
		t.Errorf("a large head got %d", r.StatusCode)
	}
	c.get("/sale", 302)
	if !s.budgets.generalBodies.units.TryAcquire(generalBodyBudgetBytes) {
		t.Error("a rejected body still holds some of its budget")
	}
}

func TestFloodOfStreamsIsBoundedAndShutsOutNoOtherConnection(t *testing.T) {
	var running atomic.Int64
	release := make(chan struct{})
	s := startTLSServer(t, appFunc(func(http.ResponseWriter, *http.Request) {
		running.Add(1)
		<-release
	}))
	flooder := s.newHTTP2Client(t)
	flooder.get("/sale", 302)
	eventually(t, "the first stream has ended", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		for c := range s.lasting {
			return c.openStreams.Load() == 0
		}
		return false
	})
	allowed := freeHTTP2Streams + extraHTTP2StreamLimit(int(s.maxConnections))
	var streams sync.WaitGroup
	for range allowed {
		streams.Go(func() { flooder.get("/api/slow", 200) })
	}
	eventually(t, "the allowed streams run", func() bool { return running.Load() == allowed })

	if flooder.get("/sale", 503).Header.Get("Retry-After") == "" {
		t.Error("the 503 has no Retry-After")
	}
	s.newHTTP2Client(t).get("/sale", 302)
	close(release)
	streams.Wait()
	flooder.get("/sale", 302)
}

func TestHTTP2StreamsAResponseAndBreaksItOffOnAPanic(t *testing.T) {
	c := startTLSServer(t, appFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		_, _ = io.WriteString(w, "first")
		if r.URL.Path == "/api/broken" {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, " second")
	})).newHTTP2Client(t)

	if _, err := c.send(http.MethodGet, "/api/broken", nil, nil); err == nil {
		t.Error("a response that was broken off looks complete")
	}
	if got := c.get("/api/whole", 200).body; got != "first second" {
		t.Errorf("got %q", got)
	}
}

func TestShutdownLetsARequestOfHTTP2Finish(t *testing.T) {
	started := make(chan struct{})
	release := make(chan struct{})
	s := startTLSServer(t, appFunc(func(http.ResponseWriter, *http.Request) {
		close(started)
		<-release
	}))
	var request sync.WaitGroup
	request.Go(func() { s.newHTTP2Client(t).get("/api/slow", 200) })
	<-started
	s.stop()
	eventually(t, "the server is stopping", s.stopping.Load)
	close(release)
	request.Wait()
	<-s.stopped
}

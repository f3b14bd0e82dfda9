package server

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/http/httpx"
	"atajo/internal/http/page"
	"atajo/internal/http/redirect"
)

// panickingApp is an AppHandler whose methods all panic.
type panickingApp struct{}

func (panickingApp) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("X-Half-Done", "yes")
	_, _ = io.WriteString(w, "half an answer")
	panic("a bug")
}

func (panickingApp) BodyLimit(*http.Request) (httpx.BodyLimit, error) { panic("a bug") }

// expectErrorPage checks that the response is the page for a 500 and nothing else, and that the connection ends.
func expectErrorPage(t *testing.T, s *testServer, c *client) {
	t.Helper()
	var errorPage redirect.Response
	s.config.Redirects.ShowInternalError(&errorPage)
	r := c.expect(500)
	want := page.WithRequestID(errorPage.Body, r.Header.Get("X-Request-Id"))
	if r.body != want || r.Header.Get("X-Half-Done") != "" {
		t.Errorf("got %v and %q; want only the error page", r.Header, r.body)
	}
	c.expectEOF()
}

func TestPanicInTheAppHandlerIsRecovered(t *testing.T) {
	for _, method := range []string{"GET", "POST"} {
		t.Run(method, func(t *testing.T) {
			s := newTestServer(t, panickingApp{}).start(t)
			expectErrorPage(t, s, s.dial(t).send(requestHead(method+" /-/links")))
			call := s.dial(t).send(requestHead(method + " /api/links"))
			call.expectProblem(500)
			call.expectEOF()
			if !strings.Contains(s.log.String(), "a bug") {
				t.Errorf("the log lacks the panic: %s", s.log)
			}
			s.dial(t).send(requestHead("GET /sale")).expect(302)
		})
	}
}

func TestPanicInBodyLimitIsRecovered(t *testing.T) {
	s := newTestServer(t, panickingApp{}).start(t)
	s.dial(t).send(requestHead("POST /api/links", fmt.Sprint("Content-Length: ", maxBodyBytes+1))).expectProblem(500)
	if !strings.Contains(s.log.String(), "a bug") {
		t.Errorf("the log lacks the panic: %s", s.log)
	}
}

func TestPanicInTheRedirectHandlerIsRecoveredOnBothPaths(t *testing.T) {
	s := newTestServer(t, echoApp())
	s.config.Redirects = redirect.NewHandler(redirect.Config{Metrics: prometheus.NewRegistry()}) // It has no resolver.
	s.start(t)
	expectErrorPage(t, s, s.dial(t).send(requestHead("GET /sale")))
	expectErrorPage(t, s, s.dial(t).send(requestHead("POST /sale")))
	if got := strings.Count(s.log.String(), "panic while serving"); got != 2 {
		t.Errorf("the log has %d panics; want 2", got)
	}
}

// Package redirect tests each kind of link. This adds the server's own steps, from the read to the write.
func TestServingAVisitAllocatesNothing(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, sync.Pool drops items on purpose")
	}
	c := newTestServer(t, echoApp()).start(t).dial(t)
	request := requestHead("GET /sale", "User-Agent: Mozilla/5.0", "X-Forwarded-For: 192.0.2.1")
	c.send(request).expect(302)

	requestBytes := []byte(request)
	response := make([]byte, bufferBytes)
	allocations := testing.AllocsPerRun(1000, func() {
		_, err := c.Write(requestBytes)
		must(t, err)
		_, err = c.Read(response)
		must(t, err)
	})
	if !strings.HasPrefix(string(response), "HTTP/1.1 302 ") || allocations != 0 {
		t.Errorf("got %.20q after %v allocations", response, allocations)
	}
}

func TestVisitsAndAPICallsShareAConnection(t *testing.T) {
	visit := requestHead("GET /sale")
	largeBody := strings.Repeat("x", 3*bufferBytes)
	largeField := "Cookie: " + strings.Repeat("c", 2*bufferBytes)
	steps := []struct {
		request  string
		statuses []int
		// want is the Location of a redirect, and otherwise the body.
		want string
	}{
		{visit, []int{302}, target},
		{requestHead("GET /api/links?a=1"), []int{200}, "GET /api/links?a=1 "},
		{requestHead("GET /query?a=2"), []int{302}, target + "?a=2"},
		// A body that looks like a visit is not one.
		{post(visit), []int{200}, "POST /api/links " + visit},
		{post(largeBody) + "\r\n", []int{200}, "POST /api/links " + largeBody},
		{requestHead("GET /query?a=3", largeField), []int{302}, target + "?a=3"},
		{requestHead("GET /query?a=4", "Content-Length: 2") + "hi", []int{302}, target + "?a=4"},
		{"GET /query?a=5 HTTP/1.1\nHost: go.example\n\n", []int{302}, target + "?a=5"},
		{
			requestHead("PUT /api/x", "Expect: 100-continue", "Content-Length: 2") + "hi",
			[]int{100, 200}, "PUT /api/x hi",
		},
		{visit, []int{302}, target},
		// This comes last, because a chunked body ends its connection.
		{postChunked(visit), []int{200}, "POST /api/links " + visit},
	}
	var stream string
	for _, step := range steps {
		stream += step.request
	}
	s := newTestServer(t, echoApp()).start(t)

	// With a piece size of 0, the client waits for each response.
	for _, pieceSize := range []int{0, 1, 7, 1000, len(stream)} {
		t.Run(fmt.Sprint("pieces of ", pieceSize), func(t *testing.T) {
			c := s.dial(t)
			if pieceSize > 0 {
				for piece := range slices.Chunk([]byte(stream), pieceSize) {
					c.send(string(piece))
				}
			}
			for i, step := range steps {
				if pieceSize == 0 {
					c.send(step.request)
				}
				var r reply
				for _, status := range step.statuses {
					r = c.expect(status)
				}
				if got := r.Header.Get("Location") + r.body; got != step.want {
					t.Fatalf("step %d: got %.100q; want %.100q", i, got, step.want)
				}
			}
			c.expectEOF()
		})
	}
}

func TestChunkedBodyEndsTheConnectionAndSaysSo(t *testing.T) {
	c := newTestServer(t, echoApp()).start(t).dial(t)
	r := c.send(postChunked("hi") + requestHead("GET /sale")).expect(200)
	if !r.Close {
		t.Error("the response does not tell the client to send its next request again")
	}
	c.expectEOF()
}

func TestHeadGetsALengthAndNoBody(t *testing.T) {
	c := newTestServer(t, echoApp()).start(t).dial(t)
	for _, path := range []string{"/unknown", "/api/links"} {
		c.send(requestHead("HEAD " + path))
		r := readReply(t, c.reader, http.MethodHead)
		if r.ContentLength <= 0 {
			t.Errorf("%s has the length %d", path, r.ContentLength)
		}
		c.send(requestHead("GET /sale")).expect(302)
	}
}

func TestHTTP10NeedsNoHost(t *testing.T) {
	s := newTestServer(t, echoApp()).start(t)
	for path, status := range map[string]int{"/sale": 302, "/api/links": 200} {
		c := s.dial(t)
		c.send("GET " + path + " HTTP/1.0\r\nConnection: keep-alive\r\n\r\n").expect(status)
		c.send("GET " + path + " HTTP/1.0\r\n\r\n").expect(status)
		c.expectEOF()
		s.dial(t).send("GET " + path + " HTTP/1.1\r\n\r\n").expectProblem(400)
	}
}

func TestHeadsOverTheLimitAreRejected(t *testing.T) {
	s := newTestServer(t, echoApp()).start(t)
	// headOfSize pads a request to exactly size bytes.
	headOfSize := func(methodAndPath string, size int) string {
		padding := size - len(requestHead(methodAndPath, "Cookie: "))
		return requestHead(methodAndPath, "Cookie: "+strings.Repeat("c", padding))
	}
	for path, status := range map[string]int{"/sale": 302, "/api/links": 200} {
		c := s.dial(t)
		c.send(headOfSize("GET "+path, maxHeadBytes)).expect(status)
		c.send(headOfSize("GET "+path, maxHeadBytes+1)).expectProblem(431)
		c.expectEOF()

		c = s.dial(t)
		c.send(requestHead("GET " + path + "?" + strings.Repeat("q", maxHeadBytes))).expectProblem(414)
		c.expectEOF()
	}

	manyFields := slices.Repeat([]string{"A: b"}, maxHeaderFields)
	c := s.dial(t)
	c.send(requestHead("GET /sale", manyFields...)).expect(302)
	c.send(requestHead("POST /api/links", append(manyFields, "Content-Length: 1")...) + "x").expectProblem(431)
}

func TestInvalidRequestGetsAProblemWhereverItComes(t *testing.T) {
	s := newTestServer(t, echoApp()).start(t)
	for _, invalid := range []string{
		"hello\r\n\r\n",
		"?\n\n",
		requestHead("GET /sale", "No colon"),
		requestHead("GET /sale", "Host: twice.example"),
		requestHead("POST /api/links", "Content-Length: 1", "Content-Length: 2"),
		requestHead("GET /api/links/100%"),
	} {
		for before, status := range map[string]int{"": 0, requestHead("GET /sale"): 302, post("hi"): 200} {
			t.Run(fmt.Sprintf("%.20q after %d", invalid, status), func(t *testing.T) {
				c := s.dial(t).send(before + invalid)
				must(t, c.CloseWrite())
				if before != "" {
					c.expect(status)
				}
				c.expectProblem(400)
				c.expectEOF()
			})
		}
	}
}

func TestStrayPercentInAShortLinkWorksOnBothPaths(t *testing.T) {
	c := newTestServer(t, echoApp()).start(t).dial(t)
	for _, path := range []string{"/100%", "/100%25", "/%3100%", "/100%?a=%", "/100%)."} {
		c.send(requestHead("GET " + path)).expect(302)
		c.send(requestHead("GET "+path, "Content-Length: 0")).expect(302)
		c.send(requestHead("POST "+path, "Content-Length: 2") + "hi").expect(405)
	}
	c.send(requestHead("POST /" + strings.Repeat("%", 2*bufferBytes))).expect(404)

	r := c.send(requestHead("GET /%71uery?a=%", "Content-Length: 0")).expect(302)
	fast := c.send(requestHead("GET /%71uery?a=%")).expect(302)
	if got, want := r.Header.Get("Location"), fast.Header.Get("Location"); got != want {
		t.Errorf("net/http redirects to %q, and the fast path to %q", got, want)
	}
}

func TestAllowNamesPostOnlyForAPasswordLink(t *testing.T) {
	c := newTestServer(t, echoApp()).start(t).dial(t)
	for request, want := range map[string]string{
		"PUT /locked":     "GET, HEAD, POST",
		"OPTIONS /locked": "GET, HEAD, POST",
		"PUT /locked+":    "GET, HEAD",
		"PUT /sale":       "GET, HEAD",
		"POST /sale":      "GET, HEAD",
		"POST /query":     "GET, HEAD",
		"PUT /unknown":    "GET, HEAD",
		"POST /":          "GET, HEAD",
		"OPTIONS *":       "GET, HEAD",
	} {
		if got := c.send(requestHead(request)).expect(405).Header.Get("Allow"); got != want {
			t.Errorf("%s: Allow is %q; want %q", request, got, want)
		}
	}
}

func TestExcessConnectionIsToldSoEvenIfItsRequestHasArrived(t *testing.T) {
	s := newTestServer(t, echoApp())
	s.maxConnections = 0
	listener := listenOnLoopback(t)
	c := dial(t, listener.Addr().(*net.TCPAddr)).send(requestHead("GET /sale"))
	s.startOn(t, listener)
	c.expectProblem(503)
}

func TestLastResponseArrivesEvenIfMoreRequestsAreUnread(t *testing.T) {
	s := newTestServer(t, echoApp())
	s.maxKeepAlive = 0
	listener := listenOnLoopback(t)
	c := dial(t, listener.Addr().(*net.TCPAddr)).send(strings.Repeat(requestHead("GET /sale"), 200))
	s.startOn(t, listener)
	if !c.expect(302).Close {
		t.Error("the response does not announce the close")
	}
}

func TestShutdownClosesIdleConnectionsAndFinishesRequests(t *testing.T) {
	entered := make(chan struct{})
	release := make(chan struct{})
	s := newTestServer(t, appFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/slow" {
			close(entered)
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
	})).start(t)

	silent := s.dial(t)
	idleAfterVisit := s.dial(t)
	idleAfterVisit.send(requestHead("GET /sale")).expect(302)
	idleAfterCall := s.dial(t)
	idleAfterCall.send(post("hi")).expect(200)
	// Each response shows that the server has also read the start of the next request.
	inHead := s.dial(t)
	inHead.send(requestHead("GET /sale") + "GET /sale HTTP/1.1\r\n").expect(302)
	inBody := s.dial(t)
	inBody.send(requestHead("POST /api/links", "Expect: 100-continue", "Content-Length: 2")).expect(100)
	inHandler := s.dial(t).send(requestHead("GET /api/slow"))
	<-entered

	s.stop()
	silent.expectEOF()
	idleAfterVisit.expectEOF()
	idleAfterCall.expectEOF()
	select {
	case <-s.stopped:
		t.Fatal("Run has returned while requests are open")
	default:
	}

	inHead.send("Host: go.example\r\n\r\n")
	inBody.send("hi")
	close(release)
	for c, status := range map[*client]int{inHead: 302, inBody: 200, inHandler: 200} {
		if !c.expect(status).Close {
			t.Error("a response does not announce the close")
		}
		c.expectEOF()
	}
	<-s.stopped
	if logged := s.log.String(); strings.Contains(logged, "still open") {
		t.Errorf("the shutdown timed out: %s", logged)
	}
}

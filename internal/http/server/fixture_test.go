package server

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/http/httpx"
	"atajo/internal/http/redirect"
	"atajo/internal/http/reqlog"
	"atajo/internal/resolve"
	"atajo/internal/service/misses"
	"atajo/internal/storage/spool"
	"atajo/internal/testutil/dbtest"
)

const (
	// waitTimeout is how long a test waits for something that must happen.
	waitTimeout = 30 * time.Second

	// target is where the test server's links lead.
	target = "https://example.com/"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	deadline := time.Now().Add(waitTimeout)
	for !holds() {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
		time.Sleep(time.Millisecond)
	}
}

// logBuffer is a log that a test can read while the server writes to it.
type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// testServer is a Server with its log. The other fields are set by start.
type testServer struct {
	*Server
	log *logBuffer

	address *net.TCPAddr
	stop    context.CancelFunc
	stopped chan struct{} // closed when Run has returned
}

// newTestServer returns a server that is not running yet. It has these short links:
//
//	/sale    is plain
//	/100%    is plain
//	/query   forwards the query, and has another target for German
//	/locked  has a password
//	/hook    has the status 308
func newTestServer(t testing.TB, app AppHandler) *testServer {
	t.Helper()
	db := dbtest.Open(t)
	for code, options := range map[string]link.Options{
		"sale": {},
		"100%": {},
		"query": {
			ForwardQuery: true,
			Rules:        []link.Rule{{If: link.Conditions{Language: []string{"de"}}, URL: target + "de"}},
		},
		"locked": {PasswordHash: "never checked"},
		"hook":   {RedirectStatus: 308},
	} {
		l := dbtest.NewLink(link.Alias, code)
		l.URL = target
		l.SetOptions(options)
		dbtest.Create(t, db, l)
	}
	logged := new(logBuffer)
	log := slog.New(slog.NewTextHandler(logged, nil))
	metrics := prometheus.NewRegistry()

	resolver, err := resolve.New(t.Context(), resolve.Config{
		Store:        db,
		CacheBytes:   1 << 20,
		MaxStaleness: time.Hour,
		Log:          log,
		Metrics:      metrics,
	})
	must(t, err)
	clicks, err := spool.Open(t.TempDir(), 1<<20)
	must(t, err)
	tracker, err := ingest.New(ingest.Config{
		Installation: db.Installation(),
		Spool:        clicks,
		Log:          log,
		Metrics:      metrics,
	})
	must(t, err)
	redirects := redirect.NewHandler(redirect.Config{
		Resolver: resolver,
		Tracker:  tracker,
		Misses:   misses.New(db, nil),
		Metrics:  metrics,
	})
	requests := reqlog.NewRecorder(reqlog.Config{Log: log, Metrics: metrics})
	server := New(Config{Redirects: redirects, App: app, MaxConnections: 100, Requests: requests, Log: log})
	return &testServer{Server: server, log: logged}
}

func listenOnLoopback(t testing.TB) *net.TCPListener {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	return listener
}

// start runs the server on a loopback port until the test ends.
func (s *testServer) start(t *testing.T) *testServer {
	t.Helper()
	return s.startOn(t, listenOnLoopback(t))
}

func (s *testServer) startOn(t *testing.T, listener *net.TCPListener) *testServer {
	ctx, stop := context.WithCancel(context.Background())
	s.address = listener.Addr().(*net.TCPAddr)
	s.stop = stop
	s.stopped = make(chan struct{})
	go func() {
		defer close(s.stopped)
		if err := s.Run(ctx, listener); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		stop()
		<-s.stopped
	})
	return s
}

// client is the client's end of a connection. It sends raw bytes.
type client struct {
	*net.TCPConn
	t      testing.TB
	writer io.Writer // the connection, or TLS on top of it
	reader *bufio.Reader
}

// dial opens a connection that stays open until the test ends.
func dial(t testing.TB, address *net.TCPAddr) *client {
	t.Helper()
	conn, err := net.DialTCP("tcp", nil, address)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(waitTimeout)))
	return &client{TCPConn: conn, t: t, writer: conn, reader: bufio.NewReader(conn)}
}

func (s *testServer) dial(t *testing.T) *client {
	t.Helper()
	return dial(t, s.address)
}

// newSocketPair returns the two ends of a loopback connection. The server's end is as the acceptor leaves it.
func newSocketPair(t testing.TB) (*socket, *client) {
	t.Helper()
	listener := listenOnLoopback(t)
	peer := dial(t, listener.Addr().(*net.TCPAddr))
	acceptor, err := newAcceptor(listener)
	must(t, err)
	defer acceptor.close()

	accepted := make(chan socket, 1)
	go func() { _ = acceptor.acceptSome(func(s socket) { accepted <- s }) }() // fails once the acceptor is closed
	return new(<-accepted), peer
}

// newTestConn returns a connection of s that only the test drives, and the client's end of it.
func newTestConn(t testing.TB, s *testServer) (*conn, *client) {
	t.Helper()
	socket, peer := newSocketPair(t)
	c := newConn(s.Server)
	c.socket = *socket
	t.Cleanup(func() { _ = c.socket.Close() })
	must(t, c.socket.register())
	return c, peer
}

func (c *client) send(text string) *client {
	c.t.Helper()
	_, err := io.WriteString(c.writer, text)
	must(c.t, err)
	return c
}

// reply is a response whose body has been read.
type reply struct {
	*http.Response
	body string
}

func readReply(t testing.TB, reader *bufio.Reader, method string) reply {
	t.Helper()
	response, err := http.ReadResponse(reader, &http.Request{Method: method})
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return reply{Response: response, body: string(body)}
}

// expect reads the response to a request that is not a HEAD, and checks its status.
func (c *client) expect(status int) reply {
	c.t.Helper()
	r := readReply(c.t, c.reader, http.MethodGet)
	if r.StatusCode != status {
		c.t.Fatalf("status %d; want %d: %.200s", r.StatusCode, status, r.body)
	}
	return r
}

// expectProblem is expect for an error in the API's format.
func (c *client) expectProblem(status int) {
	c.t.Helper()
	r := c.expect(status)
	if got := r.Header.Get("Content-Type"); got != "application/problem+json" {
		c.t.Errorf("the %d has the type %q", status, got)
	}
	if code := `"code":"` + string(httpx.GeneralCode(status)) + `"`; !strings.Contains(r.body, code) {
		c.t.Errorf("the %d lacks %s: %s", status, code, r.body)
	}
}

// expectEOF checks that the server closes the connection without sending more.
func (c *client) expectEOF() {
	c.t.Helper()
	rest, err := io.ReadAll(c.reader)
	if len(rest) > 0 || err != nil {
		c.t.Fatalf("got %.200q and the error %v; want the end of the stream", rest, err)
	}
}

// requestHead returns the head of an HTTP/1.1 request.
func requestHead(methodAndPath string, fields ...string) string {
	lines := append([]string{methodAndPath + " HTTP/1.1", "Host: go.example"}, fields...)
	return strings.Join(lines, "\r\n") + "\r\n\r\n"
}

// appFunc is an AppHandler that allows no large bodies.
type appFunc func(http.ResponseWriter, *http.Request)

func (f appFunc) ServeHTTP(w http.ResponseWriter, r *http.Request) { f(w, r) }
func (appFunc) BodyLimit(*http.Request) (httpx.BodyLimit, error)   { return httpx.BodyLimit{}, nil }

// echoApp responds with the request's method, URI and body.
func echoApp() AppHandler {
	return appFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.Method+" "+r.RequestURI+" ")
		_, _ = io.Copy(w, r.Body)
	})
}

package server

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/valyala/fasthttp"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/link"
	"atajo/internal/http/redirect"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/resolve"
	"atajo/internal/storage/spool"
	"atajo/internal/testutil/dbtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newTestServer returns a Server that has the short link /sale, and its log.
func newTestServer(t *testing.T, app AppHandler) (*Server, *bytes.Buffer) {
	t.Helper()
	db := dbtest.Open(t)
	dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
	logged := new(bytes.Buffer)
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
		Resolver:     resolver,
		Tracker:      tracker,
		NotFoundRate: ratelimit.Rate{N: 2, Per: time.Hour},
		Metrics:      metrics,
	})
	return New(Config{Redirects: redirects, App: app, MaxConnections: 100, Log: log}), logged
}

// memoryConn is a connection that reads a fixed request and records the response.
type memoryConn struct {
	net.Conn // provides the deadlines and Close
	request  io.Reader
	response bytes.Buffer
}

func (c *memoryConn) Read(p []byte) (int, error)  { return c.request.Read(p) }
func (c *memoryConn) Write(p []byte) (int, error) { return c.response.Write(p) }
func (c *memoryConn) RemoteAddr() net.Addr        { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

// roundTrip serves one raw request on the test's own goroutine.
func roundTrip(t *testing.T, s *Server, request string) *fasthttp.Response {
	t.Helper()
	defer func() {
		if cause := recover(); cause != nil {
			t.Fatalf("a panic would have ended the process: %v", cause)
		}
	}()
	pipe, _ := net.Pipe()
	conn := &memoryConn{Conn: pipe, request: strings.NewReader(request)}
	_ = s.fast.ServeConn(newClientConn(conn)) // the response shows what went wrong

	response := new(fasthttp.Response)
	must(t, response.Read(bufio.NewReader(&conn.response)))
	return response
}

func get(t *testing.T, s *Server, path string) *fasthttp.Response {
	t.Helper()
	return roundTrip(t, s, "GET "+path+" HTTP/1.1\r\nHost: go.example\r\n\r\n")
}

// postHead is the head of a POST, up to the fields that describe its body.
const postHead = "POST /api/links HTTP/1.1\r\nHost: go.example\r\n"

// panickingApp is an AppHandler whose methods all panic.
type panickingApp struct{}

func (panickingApp) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("X-Half-Done", "yes")
	_, _ = io.WriteString(w, "half an answer")
	panic("a bug")
}

func (panickingApp) BodyLimit(*http.Request) int { panic("a bug") }

func TestPanicInTheAppHandlerIsRecovered(t *testing.T) {
	for method, request := range map[string]string{
		"GET":  "GET /api/links HTTP/1.1\r\nHost: go.example\r\n\r\n",
		"POST": postHead + "Content-Length: 0\r\n\r\n",
	} {
		t.Run(method, func(t *testing.T) {
			s, logged := newTestServer(t, panickingApp{})
			var errorPage fasthttp.RequestCtx
			s.config.Redirects.ShowInternalError(&errorPage)

			response := roundTrip(t, s, request)
			if response.StatusCode() != http.StatusInternalServerError ||
				!bytes.Equal(response.Body(), errorPage.Response.Body()) ||
				response.Header.Peek("X-Half-Done") != nil {
				t.Errorf("got this response; want only the error page:\n%s", response)
			}
			if !strings.Contains(logged.String(), "a bug") {
				t.Errorf("the log lacks the panic: %s", logged)
			}
			if status := get(t, s, "/sale").StatusCode(); status != http.StatusFound {
				t.Errorf("the next visit has status %d", status)
			}
		})
	}
}

func TestPanicInBodyLimitIsRecovered(t *testing.T) {
	s, logged := newTestServer(t, panickingApp{})
	response := roundTrip(t, s, postHead+fmt.Sprintf("Content-Length: %d\r\n\r\n", maxBodyBytes+1))
	if response.StatusCode() < http.StatusBadRequest || !strings.Contains(logged.String(), "a bug") {
		t.Errorf("status %d, log: %s", response.StatusCode(), logged)
	}
}

// Package redirect tests each kind of link. This adds the server's own steps.
func TestServingAVisitAllocatesNothing(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, sync.Pool drops items on purpose")
	}
	s, _ := newTestServer(t, panickingApp{})
	var allocations float64
	s.fast.Handler = func(ctx *fasthttp.RequestCtx) {
		// AllocsPerRun does not count the first run, which fills the cache.
		allocations = testing.AllocsPerRun(1000, func() {
			ctx.Response.Reset()
			s.checkHead(&ctx.Request.Header)
			s.serve(ctx)
		})
	}
	if status := get(t, s, "/sale").StatusCode(); status != http.StatusFound || allocations != 0 {
		t.Errorf("status %d after %v allocations", status, allocations)
	}
}

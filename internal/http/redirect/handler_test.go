package redirect

import (
	"bufio"
	"bytes"
	"errors"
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
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/resolve"
	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// panicking is a Product with a bug in everything.
type panicking struct{}

func (panicking) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("X-Half-Done", "yes")
	_, _ = io.WriteString(w, "half an answer")
	panic("a bug")
}

func (panicking) BodyLimit(*http.Request) int { panic("a bug") }

// newServer returns a Server for the links that allows two unknown codes an hour.
func newServer(t testing.TB, links ...*link.Link) (server *Server, logged *bytes.Buffer) {
	t.Helper()
	return newServerOn(t, dbtest.Open(t), links...)
}

func newServerOn(t testing.TB, s *sqldb.DB, links ...*link.Link) (server *Server, logged *bytes.Buffer) {
	t.Helper()
	for _, l := range links {
		dbtest.Create(t, s, l)
	}
	logged = new(bytes.Buffer)
	log, metrics := slog.New(slog.NewTextHandler(logged, nil)), prometheus.NewRegistry()
	resolver, err := resolve.New(t.Context(), resolve.Config{Store: s, CacheBytes: 1 << 20, MaxStaleness: time.Hour, Log: log, Metrics: metrics})
	if err != nil {
		t.Fatal(err)
	}
	clicks, err := spool.Open(t.TempDir(), 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	tracker, err := ingest.New(ingest.Config{Installation: s.Installation(), Spool: clicks, Log: log, Metrics: metrics})
	if err != nil {
		t.Fatal(err)
	}
	return NewServer(Config{
		Resolver: resolver, Tracker: tracker, App: panicking{}, MaxConnections: 100,
		NotFoundRate: ratelimit.Rate{N: 2, Per: time.Hour}, Log: log, Metrics: metrics,
	}), logged
}

// scriptedConn is a connection in memory whose client has said all it will.
type scriptedConn struct {
	net.Conn // for the deadlines
	peer     net.TCPAddr
	sent     io.Reader
	answer   bytes.Buffer
}

func (c *scriptedConn) Read(p []byte) (int, error)  { return c.sent.Read(p) }
func (c *scriptedConn) Write(p []byte) (int, error) { return c.answer.Write(p) }
func (c *scriptedConn) RemoteAddr() net.Addr        { return &c.peer }

// exchange serves one request on the test's own goroutine.
func exchange(t *testing.T, s *Server, peer, request string) *fasthttp.Response {
	t.Helper()
	defer func() {
		if cause := recover(); cause != nil {
			t.Fatalf("a panic would have ended the process: %v", cause)
		}
	}()
	pipe, _ := net.Pipe()
	conn := &scriptedConn{Conn: pipe, peer: net.TCPAddr{IP: net.ParseIP(peer)}, sent: strings.NewReader(request)}
	_ = s.server.ServeConn(conn) // the answer tells what went wrong
	response := new(fasthttp.Response)
	if err := response.Read(bufio.NewReader(&conn.answer)); err != nil {
		t.Fatal(err)
	}
	return response
}

func get(t *testing.T, s *Server, peer, path string) *fasthttp.Response {
	t.Helper()
	return exchange(t, s, peer, "GET "+path+" HTTP/1.1\r\nHost: go.example\r\n\r\n")
}

const someone = "192.0.2.1"

func TestCachedRedirectAllocatesNothing(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, sync.Pool drops items on purpose")
	}
	t.Run("without a policy", func(t *testing.T) { wantNoAllocations(t, dbtest.Open(t), link.DefaultDomain) })
	// The Host of each visit is go.example.
	for name, domain := range map[string]int64{"other.example": link.DefaultDomain, "go.example": 1} {
		t.Run("with blocks, a suspension and the domain "+name, func(t *testing.T) {
			s, ctx := dbtest.Open(t), t.Context()
			domainErr := s.Domains.Save(ctx, func(*link.Policy) (link.Domain, error) { return link.Domain{Name: name}, nil })
			_, blockErr := s.Blocks.Add(ctx, "spam.example")
			_, adminErr := s.Users.Create(ctx, "admin", auth.RoleAdmin)
			_, userErr := s.Users.Create(ctx, "ana", auth.RoleMember)
			_, suspendErr := s.Users.Update(ctx, "ana", func(u *auth.User) { u.Suspended = true })
			if err := errors.Join(domainErr, blockErr, adminErr, userErr, suspendErr); err != nil {
				t.Fatal(err)
			}
			wantNoAllocations(t, s, domain)
		})
	}
}

func wantNoAllocations(t *testing.T, db *sqldb.DB, domain int64) {
	t.Helper()
	ruled := dbtest.NewLink(link.Alias, "ruled")
	ruled.SetOptions(link.Options{
		ForwardQuery: true,
		Rules:        []link.Rule{{If: link.Conditions{Language: []string{"de"}}, URL: ruled.URL + "de"}},
		Split:        []link.Variant{{URL: ruled.URL + "a", Weight: 1}, {URL: ruled.URL + "b", Weight: 1}},
	})
	links := []*link.Link{
		dbtest.NewLink(link.Generated, "AbCdEfG"), dbtest.NewLink(link.Alias, "Spring/Sale"), dbtest.NewLink(link.Alias, "café"), ruled,
	}
	for _, l := range links {
		l.Domain = domain
	}
	s, _ := newServerOn(t, db, links...)
	var allocations float64
	s.server.Handler = func(ctx *fasthttp.RequestCtx) {
		// The first run, which fills the cache, is not counted.
		allocations = testing.AllocsPerRun(1000, func() {
			ctx.Response.Reset()
			s.handler.serve(ctx)
		})
	}
	for _, path := range []string{"/AbCdEfG", "/AbCdEfG?utm_source=x", "/Spring/Sale", "/spring/sale", "/Spring%2FSale", "/caf%C3%A9", "/ruled?a=1"} {
		if status := get(t, s, someone, path).StatusCode(); status != http.StatusFound || allocations != 0 {
			t.Errorf("%s: status %d after %v allocations", path, status, allocations)
		}
	}
}

func TestCachedKeysSurviveReusedBuffers(t *testing.T) {
	var links []*link.Link
	for i := range 5 {
		l := dbtest.NewLink(link.Generated, fmt.Sprint("Code00", i))
		l.URL += l.Code
		links = append(links, l)
	}
	s, _ := newServer(t, links...)
	for i, l := range links {
		get(t, s, someone, "/"+[]string{"C", "%43"}[i%2]+l.Code[1:])
	}
	for _, l := range links {
		if route := s.handler.Resolver.Cached(l.Domain, l.Code, time.Now()); route == nil || route.URL != l.URL {
			t.Errorf("%s is cached as %+v", l.Code, route)
		}
	}
}

func TestPanicInAHandlerIsRecovered(t *testing.T) {
	s, logged := newServer(t, dbtest.NewLink(link.Alias, "sale"))
	response := get(t, s, someone, "/api/links")
	if response.StatusCode() != http.StatusInternalServerError || string(response.Body()) != s.handler.pages.fault || response.Header.Peek("X-Half-Done") != nil {
		t.Errorf("answer:\n%s", response)
	}
	if !strings.Contains(logged.String(), "a bug") {
		t.Errorf("log: %s", logged)
	}
	if status := get(t, s, someone, "/sale").StatusCode(); status != http.StatusFound {
		t.Errorf("the next visit has status %d", status)
	}
}

func TestPanicOverABodyLimitIsRecovered(t *testing.T) {
	s, logged := newServer(t)
	response := exchange(t, s, someone, fmt.Sprintf("POST /api/links HTTP/1.1\r\nHost: go.example\r\nContent-Length: %d\r\n\r\n", maxBodyBytes+1))
	if response.StatusCode() < http.StatusBadRequest || !strings.Contains(logged.String(), "a bug") {
		t.Errorf("status %d, log: %s", response.StatusCode(), logged)
	}
}

func TestNotFoundBudgetStopsOnlyUncachedCodesOfOnePublicClient(t *testing.T) {
	s, _ := newServer(t, dbtest.NewLink(link.Alias, "warm"), dbtest.NewLink(link.Alias, "cold"))
	for i, step := range []struct {
		peer, path string
		want       int
	}{
		{"2001:db8::1", "/warm", 302},
		{"2001:db8::1", "/a", 404},
		{"2001:db8::2", "/b", 404},
		{"2001:db8::3", "/cold", 429},
		{"2001:db8::1", "/warm", 302},
		{"2001:db8:0:1::1", "/cold", 302},
		{"10.0.0.1", "/a", 404},
		{"10.0.0.1", "/b", 404},
		{"10.0.0.1", "/c", 404},
	} {
		response := get(t, s, step.peer, step.path)
		if retry := response.Header.Peek("Retry-After"); response.StatusCode() != step.want || (retry != nil) != (step.want == 429) {
			t.Errorf("step %d: status %d, Retry-After %q; want %d", i, response.StatusCode(), retry, step.want)
		}
	}
}

func TestUnescapingLeavesStrayPercentSigns(t *testing.T) {
	for path, want := range map[string]string{
		"%41": "A", "a%2fb": "a/b", "%2541": "%41", "a+b": "a+b",
		"100%": "100%", "%4": "%4", "%zz": "%zz", "%+1": "%+1", "%%41": "%A",
	} {
		if got := string(appendUnescaped(nil, path)); got != want {
			t.Errorf("%q unescapes to %q; want %q", path, got, want)
		}
	}
}

package server

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/http/httpx"
	"atajo/internal/http/redirect"
	"atajo/internal/http/reqlog"
	"atajo/internal/resolve"
)

func TestEveryResponseButARedirectHasARequestID(t *testing.T) {
	s := newTestServer(t, echoApp()).start(t)
	for _, c := range []struct {
		line, field string
		status      int
	}{
		{"GET /api/me", "Accept: */*", 200},
		{"GET /unknown", "Accept: */*", 404},
		{"GET /unknown", "Content-Length: 0", 404}, // It goes through net/http.
		{"PUT /sale", "Accept: */*", 405},
		{"POST /api/links", "Content-Length: 2000000", 413},
		{"GET /sale", "Cookie: " + strings.Repeat("x", maxHeadBytes), 431},
		{"GET /api/%zz", "Accept: */*", 400},
	} {
		idFor := func(offered string) string {
			head := requestHead(c.line, "x-request-id: "+offered, c.field)
			return s.dial(t).send(head).expect(c.status).Header.Get("X-Request-Id")
		}
		if got := idFor("from-a-proxy"); got != "from-a-proxy" {
			t.Errorf("%s, %d: the proxy's ID became %q", c.line, c.status, got)
		}
		first := idFor("not well-formed")
		if first == "" || strings.Contains(first, "well") || first == idFor("not well-formed") {
			t.Errorf("%s, %d: got %q; want a new ID each time", c.line, c.status, first)
		}
	}
	for _, field := range []string{"Accept: */*", "Content-Length: 0"} {
		if id := s.dial(t).send(requestHead("GET /sale", field)).expect(302).Header.Get("X-Request-Id"); id != "" {
			t.Errorf("a redirect has the ID %q", id)
		}
	}
	if log := s.log.String(); log != "" {
		t.Errorf("the mistakes of clients were logged: %s", log)
	}
}

func TestExcessConnectionIsLoggedWithTheIDThatItGets(t *testing.T) {
	s := newTestServer(t, echoApp())
	s.maxConnections = 0
	r := s.start(t).dial(t).expect(503)
	id := r.Header.Get("X-Request-Id")
	if id == "" || !strings.Contains(r.body, id) || !strings.Contains(s.log.String(), "request_id="+id) {
		t.Errorf("the ID %q is not in both %q and %q", id, r.body, s.log)
	}
}

func TestBrokenDownloadIsLoggedUnlessTheClientHasEndedIt(t *testing.T) {
	s := newTestServer(t, appFunc(func(w http.ResponseWriter, r *http.Request) {
		httpx.Stream(r.Context(), w, "text/csv", "attachment", func() error {
			if _, err := io.WriteString(w, "a,b"); err != nil {
				return err
			}
			return io.ErrUnexpectedEOF
		})
	})).start(t)
	for _, method := range []string{"HEAD", "GET"} {
		c := s.dial(t).send(requestHead(method+" /api/export", "Connection: close"))
		_, err := io.ReadAll(c)
		must(t, err)
	}
	if log := s.log.String(); strings.Count(log, "cut short") != 1 || !strings.Contains(log, "method=GET") {
		t.Errorf("want only the GET in the log: %s", log)
	}
}

func TestShedVisitIsLoggedButNotCountedAsAFailure(t *testing.T) {
	s := newTestServer(t, echoApp())
	metrics := prometheus.NewRegistry()
	recorder := reqlog.NewRecorder(reqlog.Config{Log: s.config.Log, Metrics: metrics})
	for _, cause := range []error{resolve.ErrShed, io.ErrUnexpectedEOF} {
		entry := reqlog.NewEntry("", http.MethodGet)
		s.describeVisit(entry, &redirect.Request{URI: "/sale"}, &redirect.Response{Status: 503, Cause: cause})
		recorder.Record(entry)
	}
	families, err := metrics.Gather()
	must(t, err)
	failures := 0.0
	for _, series := range families[0].Metric { // Only the counter of failures has series yet.
		failures += series.Counter.GetValue()
	}
	if logged := strings.Count(s.log.String(), "a request failed"); logged != 2 || failures != 1 {
		t.Errorf("%d failures were logged and %v counted; want 2 and 1", logged, failures)
	}
}

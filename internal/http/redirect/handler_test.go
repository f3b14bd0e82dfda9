package redirect

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/netip"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/clicks/ingest"
	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/resolve"
	"atajo/internal/service/misses"
	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

const (
	// testHost is the Host header of every request.
	testHost = "go.example"
	publicIP = "192.0.2.1"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// testHandler is a Handler with one request and one response. Like a connection of the server, it reuses those and the
// memory of the URI for each visit.
type testHandler struct {
	*Handler
	registry *prometheus.Registry

	uri      []byte
	request  Request
	response Response
}

// newTestHandler stores links in db, and returns a handler for them that allows
// each client two unknown codes an hour.
func newTestHandler(t testing.TB, db *sqldb.DB, links ...*link.Link) *testHandler {
	t.Helper()
	for _, l := range links {
		dbtest.Create(t, db, l)
	}
	log := slog.New(slog.DiscardHandler)
	metrics := prometheus.NewRegistry()

	resolver, err := resolve.New(t.Context(), resolve.Config{
		Store:        db,
		CacheBytes:   16 << 20,
		MaxStaleness: time.Hour,
		Log:          log,
		Metrics:      metrics,
	})
	must(t, err)
	clicks, err := spool.Open(t.TempDir(), 64<<20)
	must(t, err)
	deadLetters, err := spool.Open(t.TempDir(), 1<<20)
	must(t, err)
	tracker, err := ingest.New(ingest.Config{
		Installation: db.Installation(),
		Spool:        clicks,
		Sink:         ingest.NewRecorder(db, deadLetters, log, metrics),
		Log:          log,
		Metrics:      metrics,
	})
	must(t, err)
	handler := NewHandler(Config{
		Resolver:     resolver,
		Tracker:      tracker,
		Misses:       misses.New(db, nil),
		NotFoundRate: ratelimit.Rate{N: 2, Per: time.Hour},
		Metrics:      metrics,
	})
	return &testHandler{Handler: handler, registry: metrics}
}

// get sends a GET for path from the address peer. The response is valid until the next call.
func (h *testHandler) get(t testing.TB, peer, path string) *Response {
	h.uri = append(h.uri[:0], path...)
	h.request.Reset()
	h.request.Method = http.MethodGet
	h.request.URI = unsafeString(h.uri)
	h.request.Host = testHost
	h.request.Peer = netip.MustParseAddr(peer)
	h.request.Time = time.Now()
	h.response.Reset()
	if !h.Serve(&h.request, &h.response) {
		t.Errorf("%q was left to the app handler", path)
	}
	return &h.response
}

// header returns the value of a response's header field, or "" if it has none.
func header(response *Response, name string) string {
	return maps.Collect(response.Headers())[name]
}

func TestCachedRedirectAllocatesNothing(t *testing.T) {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("under the race detector, sync.Pool drops items on purpose")
	}

	t.Run("without a policy", func(t *testing.T) {
		wantNoAllocations(t, dbtest.Open(t), link.DefaultDomain)
	})
	t.Run("with a policy, on the default domain", func(t *testing.T) {
		wantNoAllocations(t, openWithPolicy(t, "other.example"), link.DefaultDomain)
	})
	t.Run("with a policy, on a custom domain", func(t *testing.T) {
		const firstCustomDomain = 1
		wantNoAllocations(t, openWithPolicy(t, testHost), firstCustomDomain)
	})
}

// openWithPolicy returns a database that has a custom domain, a blocked host and a
// suspended user.
func openWithPolicy(t *testing.T, domainName string) *sqldb.DB {
	t.Helper()
	db := dbtest.Open(t)
	ctx := t.Context()

	err := db.Domains.Save(ctx, audit.Server(), nil, func(*link.Policy) (link.Domain, bool, error) {
		return link.Domain{Name: domainName}, false, nil
	})
	must(t, err)
	_, err = db.Blocks.Add(ctx, audit.Server(), "spam.example")
	must(t, err)
	_, err = db.Users.Create(ctx, audit.Server(), "admin", auth.RoleAdmin)
	must(t, err)
	_, err = db.Users.Create(ctx, audit.Server(), "ana", auth.RoleMember)
	must(t, err)
	_, err = db.Users.Update(ctx, audit.Server(), "ana", func(u *auth.Account) { u.Suspended = true })
	must(t, err)
	return db
}

// wantNoAllocations creates each kind of link on a domain, and checks that visits
// to them allocate nothing once they are cached.
func wantNoAllocations(t *testing.T, db *sqldb.DB, domain int64) {
	t.Helper()
	withRules := dbtest.NewLink(link.Alias, "rules")
	withRules.SetOptions(link.Options{
		ForwardQuery: true,
		UTM:          link.UTM{Source: "news letter", Medium: "año"},
		Rules:        []link.Rule{{If: link.Conditions{Language: []string{"de"}}, URL: withRules.URL + "de"}},
		Split:        []link.Variant{{URL: withRules.URL + "a", Weight: 1}, {URL: withRules.URL + "b", Weight: 1}},
	})
	links := []*link.Link{
		dbtest.NewLink(link.Generated, "AbCdEfG"),
		dbtest.NewLink(link.Alias, "Spring/Sale"),
		dbtest.NewLink(link.Alias, "café"),
		withRules,
	}
	for _, l := range links {
		l.Domain = domain
	}
	h := newTestHandler(t, db, links...)

	for _, path := range []string{
		"/AbCdEfG",
		"/AbCdEfG?utm_source=x",
		"/AbCdEfG?a=1&utm_source=caf%C3%A9&utm_campaign=two+words",
		"/Spring/Sale",
		"/spring/sale",
		"/Spring%2FSale",
		"/caf%C3%A9",
		"/rules",
		"/rules?a=1",
		"/rules?utm_source=x",
	} {
		// AllocsPerRun does not count the first run, which fills the cache.
		allocations := testing.AllocsPerRun(1000, func() { h.get(t, publicIP, path) })
		if h.response.Status != http.StatusFound || allocations != 0 {
			t.Errorf("%s: status %d after %v allocations", path, h.response.Status, allocations)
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
	h := newTestHandler(t, dbtest.Open(t), links...)

	// A plain code lies in the server's buffer, and an escaped one in the request's.
	for i, l := range links {
		path := "/" + l.Code
		if i%2 == 1 {
			path = strings.Replace(path, "C", "%43", 1)
		}
		h.get(t, publicIP, path)
	}
	for _, l := range links {
		route := h.config.Resolver.Cached(l.Domain, l.Code, time.Now())
		if route == nil || route.URL != l.URL {
			t.Errorf("%s is cached as %+v", l.Code, route)
		}
	}
}

func TestNotFoundRateLimitStopsOnlyUncachedCodesOfOnePublicClient(t *testing.T) {
	h := newTestHandler(t, dbtest.Open(t), dbtest.NewLink(link.Alias, "warm"), dbtest.NewLink(link.Alias, "cold"))
	steps := []struct {
		peer string
		path string
		want int
	}{
		// All addresses in one /64 count as one client.
		{"2001:db8::1", "/warm", 302},
		{"2001:db8::1", "/a", 404},
		{"2001:db8::2", "/b", 404},
		{"2001:db8::3", "/cold", 429},
		{"2001:db8::1", "/warm", 302},
		// Another /64 has a limit of its own.
		{"2001:db8:0:1::1", "/cold", 302},
		// A private address has no limit.
		{"10.0.0.1", "/a", 404},
		{"10.0.0.1", "/b", 404},
		{"10.0.0.1", "/c", 404},
	}
	for i, step := range steps {
		response := h.get(t, step.peer, step.path)
		retryAfter := header(response, "Retry-After")
		wantRetryAfter := step.want == http.StatusTooManyRequests
		if response.Status != step.want || (retryAfter != "") != wantRetryAfter {
			t.Errorf("step %d: status %d, Retry-After %q; want %d", i, response.Status, retryAfter, step.want)
		}
	}
}

func TestAddedPathsAreNeitherCountedNorStoppedByTheNotFoundRateLimit(t *testing.T) {
	jira := dbtest.NewLink(link.Alias, "jira")
	jira.SetOptions(link.Options{ForwardPath: true})
	h := newTestHandler(t, dbtest.Open(t), jira)
	for i, step := range []struct {
		path string
		want int
	}{
		{"/jira/A-1", 302}, {"/jira/A-2", 302}, {"/jira/A-3", 302},
		{"/a/b", 404}, {"/c/d", 404}, {"/e/f", 429},
		{"/jira/A-4", 302},
	} {
		if got := h.get(t, publicIP, step.path).Status; got != step.want {
			t.Errorf("step %d: status %d; want %d", i, got, step.want)
		}
	}
}

// A path must lead to the link or its preview if it spells the alias, and must
// otherwise get a plain 404.
func FuzzVisit(f *testing.F) {
	for _, seed := range []string{
		"Docs/Café",
		"docs%2Fcaf%C3%A9).",
		"docs/cafe\u0301/",
		"docs/x/../café",
		"/docs/café",
		"%00",
		"%ff",
		"docs/café+",
	} {
		f.Add(seed)
	}
	alias := dbtest.NewLink(link.Alias, "Docs/Café")
	alias.URL = "https://shop.example/docs"
	h := newTestHandler(f, dbtest.Open(f), alias)

	spellsAlias := func(code string) bool {
		withoutSelectors := strings.ReplaceAll(link.TrimPunctuation(code), "\uFE0F", "")
		return link.Fold(withoutSelectors) == link.Fold(alias.Code)
	}
	endsPath := func(r rune) bool { return r <= ' ' || r == 0x7f || r == '?' || r == '#' }
	f.Fuzz(func(t *testing.T, path string) {
		if path == "" || len(path) > 1000 || link.Reserved(path) || strings.ContainsFunc(path, endsPath) {
			return
		}
		code := string(link.AppendUnescaped(nil, path))
		previewCode, isPreview := strings.CutSuffix(link.TrimPunctuation(code), "+")
		wantStatus := http.StatusNotFound
		wantLocation := ""
		switch {
		case spellsAlias(code):
			wantStatus = http.StatusFound
			wantLocation = alias.URL
		case isPreview && spellsAlias(previewCode):
			wantStatus = http.StatusOK
		}

		response := h.get(t, "127.0.0.1", "/"+path)
		location := header(response, "Location")
		if response.Status != wantStatus || location != wantLocation {
			t.Errorf("got %d to %q; want %d to %q", response.Status, location, wantStatus, wantLocation)
		}
	})
}

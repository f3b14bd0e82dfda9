package shlink_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/service/links"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestInvalidAndUnsupportedInputIsRejected(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	for _, c := range []struct {
		field string
		value any
	}{
		{"longUrl", nil},
		{"longUrl", "ftp://shop.example/"},
		{"customSlug", "a b"},
		{"customSlug", "rest/x"},
		{"domain", "other.example"},
		{"maxVisits", 0},
		{"maxVisits", -1},
		{"maxVisits", 1.5},
		{"maxVisits", true},
		{"validUntil", "2001-01-01"},
		{"validSince", "soon"},
		{"tags", "a"},
		{"pathPrefix", "x"},
		{"shortCodeLength", "30"},
		{"validateUrl", true},
		{"deviceLongUrls", object{"ios": target}},
		{"password", "unknown to Shlink"},
	} {
		p := expectError(s.admin.Post(shortURLs, withLongURL(object{c.field: c.value})), 400, "invalid-data", c.field)
		apitest.Equal(t, "invalidElements", p.InvalidElements, []string{c.field})
	}
	for _, query := range []string{
		"page=0", "page=99999999999", "itemsPerPage=1001", "orderBy=owner-DESC", "orderBy=title-UP",
		"tagsMode=some", "startDate=soon", "excludePastValidUntil=maybe", "apiKeyName=ci", "searchTerm=%00",
		"tags[]=%ff",
	} {
		parameter := query[:strings.IndexAny(query, "[=")]
		expectError(s.admin.Get(shortURLs+"?"+query), 400, "invalid-data", parameter)
	}
	expectError(s.admin.Post(shortURLs, "{"), 400, "invalid-data", "JSON")
	expectError(s.admin.Get(shortURLs+"?domain=%zz"), 400, "invalid-data", "percent-encode")
	expectError(s.admin.Get("/rest/v9/short-urls"), 404, "not-found")
	s.admin.Do("HEAD", shortURLs+"/shorten?longUrl="+target, nil).Expect(404)
	apitest.Equal(t, "links made", s.countLinks(t), 0)

	moved := s.admin.Patch(shortURLs+"/"+s.admin.create(nil).ShortCode, object{"domain": "other.example"})
	expectError(moved, 400, "invalid-data", "move")
	const redirects = "/rest/v3/domains/redirects"
	expectError(s.admin.Patch(redirects, object{"domain": "other.example"}), 404, "domain-not-found")
	invalid := object{"domain": "DEFAULT", "regular404Redirect": "none"}
	expectError(s.admin.Patch(redirects, invalid), 400, "invalid-data", "regular404Redirect")
}

func TestPermissionsAndRateLimitsApply(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t, func(c *service.Config) { c.UserRate = ratelimit.Rate{N: 3, Per: time.Hour} }))
	anaPrincipal := s.AddMember("ana")
	ana := s.clientFor(anaPrincipal, auth.ScopeWrite)
	ben := s.newMember("ben")
	reader := s.clientFor(anaPrincipal, auth.ScopeRead)
	creator := s.clientFor(anaPrincipal, auth.ScopeCreate)
	ana.create(object{"customSlug": "anas", "tags": []string{"secret"}})

	for _, c := range []struct {
		method, path                string
		body                        any
		ben, reader, creator, admin int // The status that each of them gets.
	}{
		{"GET", "/short-urls", nil, 200, 200, 403, 200},
		{"GET", "/tags", nil, 200, 200, 403, 200},
		{"GET", "/tags/stats", nil, 200, 200, 403, 200},
		{"GET", "/domains", nil, 200, 200, 403, 200},
		{"GET", "/visits", nil, 200, 200, 403, 200},
		{"PATCH", "/domains/redirects", object{"domain": "DEFAULT"}, 403, 403, 403, 200},
		{"POST", "/short-urls", withLongURL(nil), 200, 403, 200, 200},
		{"GET", "/short-urls/anas", nil, 404, 200, 403, 200},
		{"PATCH", "/short-urls/anas", object{"title": "New"}, 404, 403, 403, 200},
		{"GET", "/short-urls/anas/visits", nil, 404, 200, 403, 200},
		{"DELETE", "/short-urls/anas/visits", nil, 404, 403, 403, 200},
		{"GET", "/short-urls/anas/redirect-rules", nil, 404, 200, 403, 200},
		{"POST", "/short-urls/anas/redirect-rules", object{"redirectRules": []object{}}, 404, 403, 403, 200},
		{"GET", "/visits/non-orphan", nil, 200, 200, 403, 200},
		{"GET", "/visits/non-orphan?domain=other.example", nil, 200, 200, 403, 200},
		{"GET", "/domains/DEFAULT/visits", nil, 200, 200, 403, 200},
		{"DELETE", "/short-urls/anas", nil, 404, 403, 403, 204},
	} {
		path := "/rest/v3" + c.path
		expectError(s.anonymous.Do(c.method, path, c.body), 401, "missing-authentication", "X-Api-Key")
		if seen := ben.Do(c.method, path, c.body).Expect(c.ben).Body; strings.Contains(seen, "secret") {
			t.Errorf("%s %s shows ben another member's link: %s", c.method, path, seen)
		}
		reader.Do(c.method, path, c.body).Expect(c.reader)
		creator.Do(c.method, path, c.body).Expect(c.creator)
		s.admin.Do(c.method, path, c.body).Expect(c.admin)
	}
	expectError(s.anonymous.Get(shortURLs+"?apiKey="+ana.Key), 401, "missing-authentication")

	s.AddLink(anaPrincipal, "third", links.Fields{}) // Links that are created in other ways count against the limit.
	ana.Post(shortURLs, withLongURL(nil)).ExpectProblem(429, "3/h").ExpectRetryAfter()
	ana.Get(shortURLs+"/shorten?longUrl="+target).ExpectProblem(429, "3/h").ExpectRetryAfter()
}

func TestAnonymousRequestsMayOnlyCreatePlainLinks(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t, func(c *service.Config) { c.AllowAnonymous = true }))
	s.anonymous.Post(shortURLs, withLongURL(nil)).Expect(200, `"forwardQuery":false`)
	expectError(s.anonymous.Get(shortURLs), 401, "missing-authentication")
	expectError(s.withKey("wrong").Post(shortURLs, withLongURL(nil)), 401, "invalid-api-key")
}

func TestRoutesThatAtajoLacksSaySo(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	expectError(s.admin.Get("/rest/v3/mercure-info"), 501, "mercure-not-configured", "live updates")
	expectError(s.admin.Post(shortURLs+"/docs", nil), 404, "not-found")
	expectError(s.admin.Patch(shortURLs+"/docs/visits", nil), 404, "not-found")
	expectError(s.admin.Delete(shortURLs+"/docs/redirect-rules"), 404, "not-found")
}

func TestEveryAPIVersionReportsHealthWithoutAKey(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	for _, prefix := range []string{"/rest", "/rest/v1", "/rest/v2", "/rest/v3"} {
		s.anonymous.Get(prefix+"/health").Expect(200, `"status":"pass"`, `"version":"5.`).
			ExpectHeader("Content-Type", "application/health+json")
	}
}

func TestEachOfADomainsRedirectsIsEditedOnItsOwn(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	const (
		a = `"https://a.example/{ORIGINAL_PATH}?d={DOMAIN}"`
		b = `"https://b.example/"`
	)
	for _, step := range []struct{ field, value, regular, invalid string }{
		{"invalidShortUrlRedirect", a, "null", a},
		{"regular404Redirect", a, a, a},
		{"invalidShortUrlRedirect", b, a, b},
		{"invalidShortUrlRedirect", "null", a, "null"},
		{"regular404Redirect", "null", "null", "null"},
	} {
		want := `{"baseUrlRedirect":null,"regular404Redirect":` + step.regular +
			`,"invalidShortUrlRedirect":` + step.invalid + `}`
		edit := object{"domain": "DEFAULT", step.field: json.RawMessage(step.value)}
		s.admin.Patch("/rest/v3/domains/redirects", edit).Expect(200, want)
		s.admin.Get("/rest/v3/domains").Expect(200, `{"domain":"go.example","isDefault":true,"redirects":`+want)
	}
}

package yourls_test

import (
	"encoding/xml"
	"fmt"
	"mime/multipart"
	"net/url"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/service/links"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestParametersOfAFormOverrideThoseOfTheQuery(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	var multipartBody strings.Builder
	form := multipart.NewWriter(&multipartBody)
	servicetest.Check(t, form.WriteField("format", "simple"))
	servicetest.Check(t, form.Close())

	for contentType, body := range map[string]string{
		"": "format=simple",
		"application/x-www-form-urlencoded; charset=UTF-8": "format=json&format=simple",
		form.FormDataContentType():                         multipartBody.String(),
	} {
		r := s.admin.WithHeader("Content-Type", contentType).Post(apiPath+"?action=version&format=xml", body)
		apitest.Equal(t, "the response to a form of the type "+contentType, r.Expect(200).Body, "1.10.0")
	}
}

func TestResponsesComeInEachFormat(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	const title = `</script> & "ü"`
	created := s.admin.call("action=shorturl&keyword=Docs/日本&url=" + target + "&title=" + url.QueryEscape(title))
	made := apitest.Decode[struct {
		Status, StatusCode, ShortURL string
		URL                          map[string]string
	}](created.Expect(200))
	l, err := s.Links.Get(t.Context(), s.Admin, link.Ref{Code: "Docs/日本"})
	servicetest.Check(t, err)
	shortURL := s.Domains.ShortURL(l)
	apitest.Equal(t, "the answer", []string{made.Status, made.StatusCode, made.ShortURL},
		[]string{"success", "200", shortURL})
	apitest.Equal(t, "its url", made.URL, map[string]string{
		"keyword": l.Code,
		"url":     target,
		"title":   title,
		"date":    l.CreatedAt.Format(time.DateTime),
		"ip":      "",
	})

	expand := "action=expand&shorturl=" + url.QueryEscape(shortURL)
	asJSON := strings.TrimSpace(s.admin.call(expand).Expect(200).Body)
	for _, c := range []struct{ query, mediaType, body string }{
		{expand + "&format=jsonp&callback=app.$done_1", "application/javascript", "app.$done_1(" + asJSON + ")"},
		{expand + "&format=jsonp&jsonp=f", "application/javascript", "f(" + asJSON + ")"},
		{expand + "&format=simple", "text/plain", target},
		{expand + "&format=JSON", "text/plain", target},
		{"action=expand&shorturl=docs/日本&format=", "text/plain", target},
		{"action=version", "application/json", `{"version":"1.10.0"}` + "\n"},
	} {
		r := s.admin.call(c.query).Expect(200)
		apitest.Equal(t, c.query, []string{r.Header.Get("Content-Type"), r.Body},
			[]string{c.mediaType + "; charset=utf-8", c.body})
	}

	var tree struct {
		Title string `xml:"links>link_1>title"`
		Links int    `xml:"stats>total_links"`
	}
	asXML := s.admin.Get(apiPath + "?action=stats&limit=1").Expect(200).Body
	servicetest.Check(t, xml.Unmarshal([]byte(asXML), &tree))
	apitest.Equal(t, "the XML, which is the default", fmt.Sprint(tree.Title, tree.Links), title+"1")
}

func TestEachErrorNamesItsCause(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.AddLink(s.Admin, "taken", links.Fields{})
	shorten := "action=shorturl&url=" + target
	for _, c := range []struct {
		query      string
		status     int
		code, part string
	}{
		{"", 400, "error:request", "action must be"},
		{"action=shorturl", 400, "error:nourl", "is required"},
		{"action=shorturl&url=mailto:a@b.example", 400, "error:nourl", "http"},
		{"action=shorturl&url=100%", 400, "error:request", "percent-encode"},
		{shorten + "&keyword=TAKEN", 400, "error:keyword", "is taken"},
		{shorten + "&keyword=a+b", 400, "error:keyword", "keyword"},
		{shorten + "&timestamp=1700000000", 403, "error:auth", "timed signature"},
		{shorten + "&signature=&username=admin&password=x", 403, "error:auth", "no username and password"},
		{shorten + "&signature=", 403, "error:auth", "as signature"},
		{shorten + "&signature=wrong", 403, "error:auth", "key"},
		{shorten + "&format=jsonp", 400, "error:request", "callback"},
		{shorten + "&format=jsonp&callback=f(1)%2Bg", 400, "error:request", "callback"},
		{shorten + "&format=jsonp&callback=a..b", 400, "error:request", "callback"},
		{shorten + "&format=jsonp&callback=a.1b", 400, "error:request", "callback"},
		{shorten + "&format=jsonp&callback=" + strings.Repeat("f", 129), 400, "error:request", "callback"},
		{"action=expand", 404, "error:notfound", "not found"},
		{"action=expand&shorturl=%00", 404, "error:notfound", "not found"},
		{"action=url-stats&shorturl=https://other.example/taken", 404, "error:notfound", "not found"},
		{"action=stats&filter=best", 400, "error:request", "filter"},
		{"action=stats&limit=1001", 400, "error:request", "limit"},
		{"action=stats&start=-1", 400, "error:request", "start"},
	} {
		expectError(s.admin.call(c.query), c.status, c.code, c.part)
	}
	expectError(s.admin.Post(apiPath+"?format=json", object{"action": "version"}), 400, "error:request", "not a form")
	s.admin.Do("HEAD", apiPath+"?"+shorten, nil).Expect(405)
	apitest.Equal(t, "a simple failure", s.admin.call(shorten+"&keyword=taken&format=simple").Expect(400).Body, "")
	apitest.Equal(t, "the links", s.countLinks(t), 1)
}

func TestPermissionsAndRateLimitsApply(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t, func(c *service.Config) {
		c.UserRate = ratelimit.Rate{N: 2, Per: time.Hour}
		c.AllowAnonymous = true
	}))
	ana := s.AddMember("ana")
	ben := s.clientFor(s.AddMember("ben"), auth.ScopeWrite)
	reader := s.clientFor(ana, auth.ScopeRead)
	creator := s.clientFor(ana, auth.ScopeCreate)
	shorten := "action=shorturl&url=" + target
	creator.call(shorten + "&keyword=anas").Expect(200)
	expectError(reader.call(shorten), 403, "error:auth", "create scope")
	s.anonymous.call(shorten).Expect(200)
	expectError(s.anonymous.call(shorten+"&keyword=mine"), 403, "error:auth", "without an API key")

	for action, forBen := range map[string]int{"expand": 404, "url-stats": 404, "stats": 200, "db-stats": 200} {
		query := "shorturl=anas&limit=9&action=" + action
		reader.call(query).Expect(200)
		expectError(creator.call(query), 403, "error:auth", "read scope")
		expectError(s.anonymous.call(query), 403, "error:auth", "signature")
		if seen := ben.call(query).Expect(forBen).Body; strings.Contains(seen, "anas") {
			t.Errorf("%s shows ben another member's link: %s", action, seen)
		}
	}
	s.AddLink(ana, "second", links.Fields{}) // Links that are created in other ways count against the limit.
	expectError(creator.call(shorten), 429, "error:flood", "2/h").ExpectRetryAfter()
}

func TestStatsRankTheUsersLinks(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		p := s.AddMember("ana")
		ana := s.clientFor(p, auth.ScopeWrite)
		apitest.AddClicks(t, s.Site, s.AddLink(s.Admin, "d", links.Fields{}), 4, 0)
		apitest.AddClicks(t, s.Site, s.AddLink(p, "a", links.Fields{Title: new("a")}), 1, 0)
		apitest.AddClicks(t, s.Site, s.AddLink(p, "b", links.Fields{Title: new("b")}), 1, 1)
		s.AddLink(p, "c", links.Fields{Title: new("c")})

		type ranking struct {
			Links map[string]struct{ Title string }
			Stats map[string]int
		}
		for query, want := range map[string]string{
			"limit=9":                    "bac",
			"filter=top&limit=1&start=1": "a",
			"filter=bottom&limit=2":      "ca",
			"filter=last&limit=9":        "cba",
			"limit=9&start=3":            "",
			"":                           "",
		} {
			got := apitest.Decode[ranking](ana.call("action=stats&" + query).Expect(200))
			titles := ""
			for i := range len(got.Links) {
				titles += got.Links[fmt.Sprint("link_", i+1)].Title
			}
			apitest.Equal(t, "the links for "+query, titles, want)
			apitest.Equal(t, "the totals for "+query, got.Stats, map[string]int{"total_links": 3, "total_clicks": 3})
		}
		random := apitest.Decode[ranking](ana.call("action=stats&filter=rand&limit=2").Expect(200))
		apitest.Equal(t, "random links", len(random.Links), 2)
		apitest.Contains(t, "an admin's totals", s.admin.call("action=db-stats").Expect(200).Body,
			`"db-stats":{"total_links":4,"total_clicks":7}`)
		apitest.Contains(t, "one link", ana.call("action=url-stats&shorturl=b").Expect(200).Body, `"clicks":2}`)
	})
}

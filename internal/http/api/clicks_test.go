package api_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/service/links"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestSingleClicksHaveEveryField(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		route := &s.AddLink(s.Admin, "docs/clicks", links.Fields{URL: new(target + "?utm_medium=print")}).Route
		plain := &s.AddLink(s.Admin, "docs", links.Fields{URL: new(target)}).Route
		at := time.Now().UTC().Truncate(24 * time.Hour).Add(-time.Hour)
		dbtest.Record(t, s.DB, []click.Click{
			{Route: plain, At: at.Unix(), Micros: 1},
			{Route: route, At: at.Unix(), Micros: 2, Bot: "curl", Country: "DE"},
			{
				Route: route, At: at.Unix(), Micros: 3, Visitor: 0xabcdec00,
				Referrer: "news.example.org", Country: "DE", City: "Bonn", Language: "de",
				Browser: "Firefox", System: "Linux", Device: "desktop", UTM: click.UTM{Source: "poster"},
			},
		})
		head := `{"id":"ID","at":"` + at.AddDate(0, 0, 1).Format(time.DateOnly) + `T04:30:00+05:30",`
		person := head + `"code":"docs/clicks","domain":"go.example","externalId":null,"bot":false,"botName":null,` +
			`"referrer":"news.example.org","country":"DE","city":"Bonn","language":"de","browser":"Firefox",` +
			`"system":"Linux","device":"desktop","target":"` + target + `?utm_medium=print","utmSource":"poster",` +
			`"utmMedium":"print","utmCampaign":null,"visitor":"v_abcdec00"}`
		bot := head + `"code":"docs/clicks","domain":"go.example","externalId":null,"bot":true,"botName":"curl",` +
			`"referrer":null,"country":null,"city":null,"language":null,"browser":null,"system":null,"device":null,` +
			`"target":"` + target + `?utm_medium=print","utmSource":null,"utmMedium":null,"utmCampaign":null,` +
			`"visitor":null}`
		unknown := head + `"code":"docs","domain":"go.example","externalId":null,"bot":false,"botName":null,` +
			`"referrer":"(direct)","country":"(unknown)","city":"(unknown)","language":"(unknown)",` +
			`"browser":"(unknown)","system":"(unknown)","device":"(unknown)","target":"` + target + `",` +
			`"utmSource":null,"utmMedium":null,"utmCampaign":null,"visitor":"v_00000000"}`

		id := regexp.MustCompile(`c_[0-9a-f]{28}`)
		for path, want := range map[string]string{
			"/api/clicks?":                           `{"items":[` + person + "," + bot + "," + unknown + `]}`,
			"/api/clicks?bot=true&":                  `{"items":[` + bot + `]}`,
			"/api/clicks?tag=none&":                  `{"items":[]}`,
			"/api/links/docs/clicks?":                `{"items":[` + unknown + `]}`,
			"/api/links/docs%2Fclicks/clicks?":       `{"items":[` + person + "," + bot + `]}`,
			"/api/links/docs/clicks?city=Bonn&":      `{"items":[]}`,
			"/api/clicks/export?country=DE&":         person,
			"/api/clicks/export?code=docs%2Fclicks&": person + "\n" + bot,
		} {
			body := s.admin.Get(path + "tz=Asia/Kolkata").Expect(200).Body
			apitest.Equal(t, path, id.ReplaceAllString(strings.TrimSpace(body), "ID"), want)
		}
	})
}

func TestDomainNamesALinkOrFiltersMany(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *server) {
		s.admin.Post("/api/domains", object{"name": "other.example"}).Expect(201)
		other, err := s.Links.Create(t.Context(), s.Admin,
			links.CreateRequest{Alias: new("sale"), Domain: "other.example", Fields: links.Fields{URL: new(target)}})
		servicetest.Check(t, err)
		apitest.AddClicks(t, s.Site, other, 2, 0)
		apitest.AddClicks(t, s.Site, s.AddLink(s.Admin, "sale", links.Fields{}), 1, 0)

		for path, want := range map[string][2]int{
			"/api/links/sale/clicks":                                    {1, 0},
			"/api/links/sale/clicks?domain=other.example":               {0, 2},
			"/api/clicks?domain=other.example":                          {0, 2},
			"/api/clicks/export?code=sale":                              {1, 0},
			"/api/clicks/export?code=sale&domain=other.example":         {0, 2},
			"/api/clicks/export?domain=go.example&domain=other.example": {1, 2},
		} {
			body := s.admin.Get(path).Expect(200).Body
			got := [2]int{strings.Count(body, `"go.example"`), strings.Count(body, `"other.example"`)}
			apitest.Equal(t, path, got, want)
		}
	})
}

func TestClickRoutesRejectBadRequestsBeforeTheyAnswer(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.AddLink(s.Admin, "sale", links.Fields{})
	ana := s.newMember("ana")
	for _, path := range []string{"/api/clicks?", "/api/links/sale/clicks?", "/api/clicks/export?"} {
		for _, query := range []string{"from=soon", "tz=Mars", "country=Germany", "bot=", "limit=1001", "cursor=x"} {
			name, _, _ := strings.Cut(query, "=")
			s.admin.Get(path+query).ExpectProblem(422, name)
		}
	}
	for query, name := range map[string]string{
		"format=xlsx":                 "format",
		"code=":                       "code",
		"code=sale&owner=ana":         "owner",
		"code=sale&tag=a":             "tag",
		"code=sale&domain=a&domain=b": "domain",
	} {
		s.admin.Get("/api/clicks/export?"+query).ExpectProblem(422, name)
	}
	for _, path := range []string{
		"/api/links/sale/clicks", "/api/clicks?owner=admin", "/api/clicks/export?code=sale",
		"/api/clicks/export?owner=admin",
	} {
		ana.Get(path).ExpectProblem(404)
	}
}

func TestClickExportsAreDownloads(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	apitest.AddClicks(t, s.Site, s.AddLink(s.Admin, "sale", links.Fields{}), 1, 0)
	for range 2 { // That is more than a user may run at once, so each export must have ended.
		for _, f := range []struct{ format, contentType, start string }{
			{"jsonl", "application/jsonl", `{"id":"c_`},
			{"csv", "text/csv; charset=utf-8", "id,at,code,"},
			{"parquet", "application/vnd.apache.parquet", "PAR1"},
		} {
			s.admin.Get("/api/clicks/export?format="+f.format).Expect(200, f.start).
				ExpectHeader("Content-Type", f.contentType).
				ExpectHeader("Content-Disposition", `attachment; filename="atajo-clicks.`+f.format+`"`)
		}
	}
}

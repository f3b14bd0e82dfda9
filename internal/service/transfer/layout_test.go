package transfer_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/service/domains"
	"atajo/internal/service/transfer"
)

// outcome imports a file, in which "@" stands for "https://", and returns the links
// as "code>target", with "?" for a generated code and "!line" for a failed row.
func outcome(t *testing.T, file string, o transfer.Options) string {
	t.Helper()
	s := newSite(t)
	report, err := s.try(strings.ReplaceAll(file, "@", "https://"), o)
	if err != nil {
		equal(t, "links after a refusal", s.dump(), "")
		return err.Error()
	}
	var parts []string
	for code, line := range s.lines() {
		if line["kind"] == "generated" {
			code = "?"
		}
		parts = append(parts, code+">"+strings.Replace(line["url"].(string), "https://", "", 1))
	}
	slices.Sort(parts)
	for _, line := range linesOf(report.Errors) {
		parts = append(parts, fmt.Sprint("!", line))
	}
	return strings.Join(parts, " ")
}

func TestColumnsAreFoundByTheirWordsAndCells(t *testing.T) {
	for _, file := range []string{
		"shortLinkCode,url,imageURL\nfaq,@t.example/a,@t.example/i.png",
		"URL_SLUG,DESTINATION_URL\nfaq,@t.example/a",
		"Vanity URL,Final destination\n@s.example/faq,@t.example/a",
		"Redirect from,Redirect to\n/faq,@t.example/a",
		"old_path,new_url,code\n/faq,@t.example/a,301",
		"URL (old),URL (new)\n@s.example/faq,@t.example/a",
		"Source URL,Short URL\n@t.example/a,@s.example/faq",
		"slug,Where it goes,Logo\nfaq,@t.example/a,@t.example/i.png",
		"slug,url,source,country code\nfaq,@t.example/a,newsletter,DE",
		"short,url\nfaq,@t.example/a",
		"link,url\nfaq,@t.example/a",
		"faq,@t.example/a,Questions",
		"/faq,@t.example/a,301",
		"s.example/faq,@t.example/a",
		"@s.example/faq,@t.example/a,302,true",
		`[["faq", "@t.example/a"]]`,
		`[{"key": "faq", "value": "@t.example/a"}]`,
		`[{"key": "faq", "value": {"url": "@t.example/a"}}]`,
		`{"faq": {"slug": "faq", "url": "@t.example/a"}}`,
		`[{"slug": "faq", "url": "@t.example/a", "links": [{"url": "@t.example/b", "title": "B", "tags": "x"}]}]`,
		`{"links": {"faq": "@t.example/a"}}`,
		`{"redirects": [{"source": "/faq", "destination": "@t.example/a", "permanent": true}]}`,
		`{"Short": "faq", "Long": "@t.example/a{{if .Path}}/{{.Path}}{{end}}", "Owner": "ops"}`,
		`{"$schema": "@t.example/schema", "faq": "@t.example/a"}`,
		`[{"from": ["faq"], "to": "@t.example/a"}]`,
		"/faq/*  @t.example/a:splat  301!",
		"INSERT INTO \"my_url\" (\"url\", \"keyword\") VALUES ('@t.example/a', 'faq');",
	} {
		equal(t, file, outcome(t, file, transfer.Options{}), "faq>t.example/a")
	}
}

func TestTwoPossibleReadingsAreSettledByTheUser(t *testing.T) {
	for _, c := range []struct{ file, choice, want string }{
		{"code,alias,url\na,b,@t.example/", "code=alias", "b>t.example/"},
		{"Atajo,URL\nfaq,@t.example/", "code=Atajo", "faq>t.example/"},
		{"name,url\nwiki,@t.example/", "code=name", "wiki>t.example/"},
		{"name,url\nwiki,@t.example/", "title=name", "?>t.example/"},
		{"url,source\n@t.example/,newsletter", "ignore=source", "?>t.example/"},
		{"id,url\n58213,@t.example/", "code=id", "58213>t.example/"},
		{"Kürzel;Ziel\nfaq;@t.example/", "code=Kürzel", "faq>t.example/"},
		{"page,url,code\n/faq,@t.example/,301", "status=code", "code=page"},
		{"slug,short url,url\nlong,@s.example/x7,@t.example/", "code=slug", "long>t.example/"},
		{"Original URL,New URL\n@s.example/a,@t.example/b", "target=New URL", "a>t.example/b"},
		{"A,B\n@s.example/a,@t.example/b", "target=B", "?>t.example/b"},
		{"@t.example/b,@s.example/a", "code=2", "a>t.example/b"},
		{"1,faq,@t.example/", "code=2", "faq>t.example/"},
		{"@t.example/\t120", "ignore=2", "?>t.example/"},
		{`{"7k2p": {"slug": "garlic", "url": "@t.example/"}}`, "code=member name", "7k2p>t.example/"},
	} {
		says(t, outcome(t, c.file, transfer.Options{}), "column: ", c.choice)
		says(t, outcome(t, c.file, transfer.Options{Columns: []string{c.choice}}), c.want)
	}
}

func TestWrongChoicesOfColumnsAreRefused(t *testing.T) {
	for choices, want := range map[string]string{
		"code":              "FIELD=NAME",
		"colour=a":          "is not a field",
		"code=b":            `no column "b"; the columns are a, url`,
		"code=3":            `no column "3"`,
		"code=a title=a":    "both code and title",
		"code=a ignore=url": "which column holds the targets",
	} {
		says(t, outcome(t, "a,url\nx,@t.example/", transfer.Options{Columns: strings.Fields(choices)}), want)
	}
}

func TestRowsThatNoLinkCanStandForFail(t *testing.T) {
	for file, want := range map[string]string{
		"source,target\n/a.php?id=7,@t.example/\n/a#b,@t.example/\n/ok,@t.example/":                           "ok>t.example/ !2 !3",
		"short url,url\ns.example/?p=7,@t.example/\ns.example/,@t.example/":                                   "!2 !3",
		"source,target,regex\n/a(.*),@t.example/,0\n/b,@t.example/,1":                                         "!2 !3",
		"/a/:id @t.example/:id\n/b @t.example/ 200\n/c @t.example/ 302 Country=de":                            "!1 !2 !3",
		"code,url,expires\n#N/A,@t.example/,\na,@t.example/,#REF!\nb,#N/A,":                                   "!2 !3 !4",
		`{"archived": [{"slug": "b", "url": "@t.example/"}], "links": [{"slug": "a", "url": "@t.example/"}]}`: "a>t.example/ !1",
		"code,url\n1.23457E+13,@t.example/\nmen\uFFFD,@t.example/":                                            "!2 !3",
		"code,short url,url\na,s.example/a,@t.example/\nb,s.example/c,@t.example/":                            "a>t.example/ !3",
		"a,@t.example/1\nb,@t.example/Paris,Texas\nc,@t.example/3":                                            "a>t.example/1 c>t.example/3 !2",
		`{"Short": "me", "Long": "@t.example/{{.User}}", "Owner": "ops"}`:                                     "!1",
		`[{"code": "a", "url": "@t.example/"}, {"code": "b"}, 7, null, {"links": []}]`:                        "a>t.example/ !1 !1 !1 !1",
	} {
		equal(t, file, outcome(t, file, transfer.Options{}), want)
	}
}

func TestLinkToAnotherRowGetsThatRowsTarget(t *testing.T) {
	for file, want := range map[string]string{
		"code,url\na,@go.example/b\nb,@go.example/c\nc,@t.example/":                 "a>t.example/ b>t.example/ c>t.example/",
		"short url,url\n@s.example/b,@t.example/\n@s.example/a,http://s.example/b/": "a>t.example/ b>t.example/",
		"/a /b\n/b @t.example/":                                     "a>t.example/ b>t.example/",
		"code,url\na,@other.example/b\nb,@t.example/":               "a>other.example/b b>t.example/",
		"code,url\na,@go.example/b\nb,@go.example/a":                "!2 !3",
		"code,url,password\na,@go.example/b,\nb,@t.example/,secret": "b>t.example/ !2",
		"old url,new url\nhttp://t.example/a,@t.example/a":          "a>t.example/a",
	} {
		equal(t, file, outcome(t, file, transfer.Options{}), want)
	}

	manyHosts := "code,url\n"
	for i := range 1100 {
		manyHosts += fmt.Sprintf("c%d,https://site%[1]d.example/\n", i)
	}
	says(t, outcome(t, manyHosts+"last,@go.example/c7", transfer.Options{}), "last>site7.example/")

	s := newSite(t)
	s.add("code,url\na,https://s.example/b\nb,https://t.example/")
	again := s.add("short url,url\ns.example/a,https://s.example/b\ns.example/b,https://t.example/")
	equal(t, "over links that kept the short URL", counts(again), [3]int{0, 2, 0})
}

func TestLinksGoToTheDomainThatTheirAddressReaches(t *testing.T) {
	s := newSite(t)
	must(s.Domains.Create(t.Context(), s.admin, "brand.example", domains.Fields{}))
	file := "short url,url\n"
	for _, short := range []string{"BRAND.example/a", "www.brand.example/b", "old.example/c", "eu.brand.example/d"} {
		file += short + ",https://t.example/\n"
	}
	says(t, fmt.Sprint(s.add(file).Errors), "eu.brand.example", "--keep-domains")
	lines := s.lines()
	domains := []any{lines["a"]["domain"], lines["b"]["domain"], lines["c"]["domain"]}
	equal(t, "domains", domains, []any{"brand.example", "brand.example", nil})

	report := newSite(t).addWith(file, transfer.Options{KeepDomains: true})
	says(t, fmt.Sprint(report.AddedDomains), "brand.example", "old.example")
}

func TestLinksBehaveAsAtTheirSource(t *testing.T) {
	const dub = "Short link,Destination URL,Clicks\nhttps://d.example/Sale,https://t.example/,0\n"
	for _, c := range []struct {
		file, source string
		options      transfer.Options
		kind         link.Kind
		forwards     bool
	}{
		{file: dub, source: "dub", kind: link.Alias, forwards: true},
		{file: dub, source: "dub", options: transfer.Options{AnyCase: new(false)}, kind: link.Imported, forwards: true},
		{file: dub + "https://d.example/sale,https://t.example/2,0", source: "dub", kind: link.Imported, forwards: true},
		{file: "shortURL,originalURL,path\ns.example/Sale,https://t.example/,Sale", source: "short.io", kind: link.Alias},
		{file: "Long URL,Tags,Domain,Short code,Title\nhttps://t.example/,,,Sale,", source: "shlink", kind: link.Imported, forwards: true},
		{file: `[{"shortCode": "Sale", "longUrl": "https://t.example/", "dateCreated": null, "forwardQuery": false}]`, source: "shlink", kind: link.Imported},
		{file: "code,url\nSale,https://t.example/", source: "csv", kind: link.Imported},
		{file: "code,url\nSale,https://t.example/", source: "csv", options: transfer.Options{AnyCase: new(true)}, kind: link.Alias},
	} {
		s := newSite(t)
		report := s.addWith(c.file, c.options)
		l := s.link("Sale")
		equal(t, c.file, []any{report.Source, l.Kind, l.Opts().ForwardQuery}, []any{c.source, c.kind, c.forwards})
	}

	s := newSite(t)
	s.add("code,url\nSale,https://t.example/")
	equal(t, "over a link that matches in its own case", counts(s.add(dub)), [3]int{0, 1, 0})
}

func TestExpiryIsReadUnderAnyNameAndIncludesALastDay(t *testing.T) {
	for columns, want := range map[string]string{
		"Expire\n2031-05-06":                         "2031-05-06 00:00",
		"Link expiration (UTC)\n2031-05-06":          "2031-05-06 00:00",
		"Valid to\n2031-05-06":                       "2031-05-07 00:00",
		"Valid until\n2031-05-06":                    "2031-05-07 00:00",
		"Gültig bis\n2031-05-06":                     "2031-05-07 00:00",
		"active_through\n2031-05-06":                 "2031-05-07 00:00",
		"End date\n6 May 2031":                       "2031-05-07 00:00",
		"Valid until\n2031-05-06 00:00":              "2031-05-06 00:00",
		"expires\n12/31/99":                          "1999-12-31 00:00",
		"expires,Valid to\n2040-01-01,2031-05-06":    "2031-05-07 00:00",
		"expires,Expiry URL\n,https://t.example/end": time.Time{}.Format("2006-01-02 15:04"),
	} {
		s := newSite(t)
		s.add("code,url," + strings.Replace(columns, "\n", "\na,https://t.example/,", 1))
		equal(t, columns, s.link("a").ExpiresAt.Format("2006-01-02 15:04"), want)
	}
}

func TestOnePageOfALongerAnswerIsIncomplete(t *testing.T) {
	const links = `[{"shortCode": "a", "longUrl": "https://t.example/"}]`
	for file, want := range map[string]string{
		`{"shortUrls": {"data": ` + links + `, "pagination": {"totalItems": 1234}}}`: "1 of 1234",
		`{"links": ` + links + `, "pagination": {"next": "https://api.example/2"}}`:  "a next page",
		`{"total": 1, "data": ` + links + `}`:                                        "",
		`{"links": ` + links + `, "pagination": {"next": ""}}`:                       "",
	} {
		report := newSite(t).add(file)
		equal(t, file, []any{report.Created, report.Incomplete, len(report.Warnings) > 0}, []any{1, want != "", want != ""})
		says(t, fmt.Sprint(report.Warnings), want)
	}
}

func TestReportDescribesColumnsButShowsNoPassword(t *testing.T) {
	report := newSite(t).addWith("slug,url,Password,x y\na,https://t.example/,hunter2,", transfer.Options{DryRun: true})
	equal(t, "columns", report.Columns, []transfer.Column{
		{Number: 1, Name: "slug", Field: "code", Example: "a"},
		{Number: 2, Name: "url", Field: "target", Example: "https://t.example/"},
		{Number: 3, Name: "Password", Field: "password"},
		{Number: 4, Name: "x y", Field: "ignore"},
	})
	equal(t, "first rows", report.FirstRows, []transfer.Preview{{Line: 2, Code: "a", URL: "https://t.example/", Disabled: true}})
}

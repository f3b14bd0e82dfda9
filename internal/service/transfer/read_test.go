package transfer_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/service/domains"
	"atajo/internal/service/transfer"
	"atajo/internal/testutil/servicetest"
)

func TestRowsThatCannotBecomeLinksFail(t *testing.T) {
	tests := []struct{ name, file, want string }{
		{
			"a query or a fragment in a path",
			"source,target\n/a.php?id=7,@t.example/\n/a#b,@t.example/\n/ok,@t.example/",
			"ok>t.example/ !2 !3",
		},
		{
			"a query or no path in a short URL",
			"short url,url\ns.example/?p=7,@t.example/\ns.example/,@t.example/",
			"!2 !3",
		},
		{
			"a regular expression",
			"source,target,regex\n/a(.*),@t.example/,0\n/b,@t.example/,1",
			"!2 !3",
		},
		{
			"a parameter, a rewrite or a condition in a redirect rule",
			"/a/:id @t.example/:id\n/b @t.example/ 200\n/c @t.example/ 302 Country=de",
			"!1 !2 !3",
		},
		{
			"a spreadsheet's error value",
			"code,url,expires\n#N/A,@t.example/,\na,@t.example/,#REF!\nb,#N/A,",
			"!2 !3 !4",
		},
		{
			"a record in another list of a JSON file",
			`{"archived": [{"slug": "b", "url": "@t.example/"}], "links": [{"slug": "a", "url": "@t.example/"}]}`,
			"a>t.example/ !1",
		},
		{
			"a rounded number or a lost character in a code",
			"code,url\n1.23457E+13,@t.example/\nmen\uFFFD,@t.example/",
			"!2 !3",
		},
		{
			"two different codes",
			"code,short url,url\na,s.example/a,@t.example/\nb,s.example/c,@t.example/",
			"a>t.example/ !3",
		},
		{
			"an unquoted comma in a target",
			"a,@t.example/1\nb,@t.example/Paris,Texas\nc,@t.example/3",
			"a>t.example/1 c>t.example/3 !2",
		},
		{
			"a golink template that needs more than the path",
			`{"Short": "me", "Long": "@t.example/{{.User}}", "Owner": "ops"}`,
			"!1",
		},
		{
			"JSON values without a target",
			`[{"code": "a", "url": "@t.example/"}, {"code": "b"}, 7, null, {"links": []}]`,
			"a>t.example/ !1 !1 !1 !1",
		},
	}
	for _, test := range tests {
		wantEqual(t, test.name, importSummary(t, test.file, transfer.Options{}), test.want)
	}
}

func TestRestrictionsAreKeptOrTheLinkIsDisabledWithAWarning(t *testing.T) {
	tests := []struct {
		columns, cells string
		wantStatus     link.Status
		wantWarning    string
	}{
		{"Password", "hunter2", link.StatusDisabled, "password"},
		{"Password", "FALSE", link.StatusActive, ""},
		{"Link password", "hunter2", link.StatusDisabled, "password"},
		{"passwordEnabled", "false", link.StatusActive, ""},
		{"Disabled by admin", "yes", link.StatusDisabled, "Disabled by admin"},
		{"Archived", "true", link.StatusDisabled, "Archived"},
		{"banned,archived", "1,0", link.StatusDisabled, "banned"},
		{"Is active", "no", link.StatusDisabled, "Is active"},
		{"Status", "Quarantined", link.StatusDisabled, "Quarantined"},
		{"Status", "ACTIVE.", link.StatusActive, ""},
		{"Expiry date", "2020-01-01", link.StatusExpired, ""},
		{"validSince", "2099-01-01", link.StatusScheduled, ""},
		{"maxVisits,visits", "5,5", link.StatusExhausted, ""},
		{"maxVisits,visits", "5,4", link.StatusActive, ""},
		{"iphoneURL", "https://example.com/ios", link.StatusActive, "does not carry over"},
		{"Limited to", "staff", link.StatusDisabled, "Limited to"},
		{"Expire", "2020-01-01", link.StatusExpired, ""},
		{"Valid to", "2020-01-01", link.StatusExpired, ""},
		{"Expired", "yes", link.StatusDisabled, "Expired"},
		{"maxVisits", "0", link.StatusDisabled, "allows no visit"},
		{"Max clicks", "0", link.StatusActive, "no limit"},
		{"Maximum number of uses,clicks", "2,2", link.StatusExhausted, ""},
		{"Clicks left", "0", link.StatusDisabled, "no clicks left"},
		{"HTTP status", "410", link.StatusDisabled, "410"},
	}
	s := newSite(t)
	for i, test := range tests {
		t.Run(test.columns+"="+test.cells, func(t *testing.T) {
			code := fmt.Sprint("c", i)
			file := fmt.Sprintf("code,url,%s\n%s,https://example.com/,%s", test.columns, code, test.cells)
			report, err := s.tryImport(file, transfer.Options{})
			servicetest.Check(t, err)
			l, err := s.Links.Get(t.Context(), s.Admin, link.Ref{Code: code})
			servicetest.Check(t, err)

			wantEqual(t, "status", s.Links.Status(l), test.wantStatus)
			wantEqual(t, "has warnings", len(report.Warnings) > 0, test.wantWarning != "")
			wantContains(t, messages(report.Warnings), test.wantWarning)
		})
	}
}

func TestExpiryThatAnExistingLinkLacksCausesAWarning(t *testing.T) {
	s := newSite(t)
	s.importFile("code,url\na,https://example.com/")
	report := s.importFile("code,url,expires\na,https://example.com/,2030-01-01")
	wantContains(t, messages(report.Warnings), "stays as it is", "expiry")
}

func TestExpiryThatIsNotADateFailsTheRow(t *testing.T) {
	report := newSite(t).importFile("code,url,expires\nlater,https://example.com/,next week")
	wantContains(t, messages(report.Errors), "next week")
}

func TestExpiryIsReadUnderAnyNameAndIncludesALastDay(t *testing.T) {
	tests := []struct{ columns, cells, want string }{
		{"Expire", "2031-05-06", "2031-05-06 00:00"},
		{"Link expiration (UTC)", "2031-05-06", "2031-05-06 00:00"},
		{"Valid to", "2031-05-06", "2031-05-07 00:00"},
		{"Valid until", "2031-05-06", "2031-05-07 00:00"},
		{"Gültig bis", "2031-05-06", "2031-05-07 00:00"},
		{"active_through", "2031-05-06", "2031-05-07 00:00"},
		{"End date", "6 May 2031", "2031-05-07 00:00"},
		{"Valid until", "2031-05-06 00:00", "2031-05-06 00:00"},
		{"expires", "12/31/99", "1999-12-31 00:00"},
		{"expires,Valid to", "2040-01-01,2031-05-06", "2031-05-07 00:00"},
		{"expires,Expiry URL", ",https://t.example/end", time.Time{}.Format(minuteLayout)},
	}
	s := newSite(t)
	for i, test := range tests {
		code := fmt.Sprint("c", i)
		s.importFile(fmt.Sprintf("code,url,%s\n%s,https://t.example/,%s", test.columns, code, test.cells))
		wantEqual(t, test.columns+"="+test.cells, s.getLink(code).ExpiresAt.Format(minuteLayout), test.want)
	}
}

func TestLinksGoToTheDomainThatServesTheirHost(t *testing.T) {
	const file = `short url,url
BRAND.example/a,https://t.example/
www.brand.example/b,https://t.example/
old.example/c,https://t.example/
eu.brand.example/d,https://t.example/
`
	s := newSite(t)
	s.addDomain("brand.example", domains.Fields{})
	wantContains(t, messages(s.importFile(file).Errors), "eu.brand.example", "--keep-domains")
	exported := s.exportedLinks()
	for code, want := range map[string]any{"a": "brand.example", "b": "brand.example", "c": nil} {
		wantEqual(t, "the domain of "+code, exported[code]["domain"], want)
	}

	report := newSite(t).importWith(file, transfer.Options{KeepDomains: true})
	wantContains(t, strings.Join(report.AddedDomains, " "), "brand.example", "old.example")
}

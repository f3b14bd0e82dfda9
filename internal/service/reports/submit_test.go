package reports_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"atajo/internal/core/abuse"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/visitor"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
	"atajo/internal/service/reports"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// submit sends a report, and returns it as it is stored.
func submit(t *testing.T, s *servicetest.Site, submission reports.Submission) reports.Case {
	t.Helper()
	servicetest.Check(t, s.Reports.Submit(t.Context(), submission))
	page, err := s.Reports.List(t.Context(), s.Admin, reports.AllStatuses, paging.Request{Limit: 1})
	servicetest.Check(t, err)
	return page.Items[0]
}

func TestPastedAddressLeadsToTheLinkThatAVisitWouldReach(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := servicetest.On(t, db)
		_, err := s.Domains.Create(t.Context(), s.Admin, "other.example", domains.Fields{})
		servicetest.Check(t, err)
		for _, alias := range []string{"Sale", "docs/setup", "café", "gone"} {
			s.AddLink(s.Admin, alias, links.Fields{})
		}
		s.AddLink(s.Admin, "jira", links.Fields{OptionFields: links.OptionFields{ForwardPath: new(true)}})
		_, err = s.Links.Create(t.Context(), s.Admin, links.CreateRequest{
			Fields: links.Fields{URL: new("https://example.com/")}, Alias: new("sale"), Domain: "other.example",
		})
		servicetest.Check(t, err)
		servicetest.Check(t, s.Links.Delete(t.Context(), s.Admin, link.Ref{Code: "gone"}))

		const own, other = servicetest.Domain, "other.example"
		for _, c := range []struct{ address, host, want string }{
			{"https://go.example/Sale", other, "/Sale"},
			{"HTTP://WWW.Go.Example:80/SALE+?utm_source=x#top", other, "/Sale"},
			{" \u00a0go.example/sa\r\nle/ \u200b", own, "/Sale"},
			{"<https://go.example/sale>.", own, "/Sale"},
			{"hxxps://go[.]example/sale", own, "/Sale"},
			{"http://192.0.2.1:8080/sale", "192.0.2.1:8080", "/Sale"},
			{"sale", own, "/Sale"},
			{"/sale+?next=https://example.com/", own, "/Sale"},
			{"sale", other, "other.example/sale"},
			{"other.example/sale", own, "other.example/sale"},
			{"docs/setup", own, "/docs/setup"},
			{"go.example/caf%C3%A9", own, "/café"},
			{"go.example/jira/ABC-1?x=1", own, "/jira"},
			{"go.example/sale/more", own, "/"},
			{"v1.2/notes", own, "/"},
			{"/node.js/intro", own, "/"},
			{"sale", "sub.other.example", "/"},
			{"gone", own, "/"},
			{"%00%ff", own, "/"},
			{"?", own, "/"},
		} {
			got := submit(t, s, reports.Submission{Link: c.address, Reason: c.host, Host: c.host})
			apitest.Equal(t, fmt.Sprintf("the link of %q", c.address), got.DomainName+"/"+got.Key.Code, c.want)
			apitest.Equal(t, "whether it is in the queue", got.Status == abuse.StatusOpen, c.want != "/")
		}
	})
}

func TestReportersTextIsStoredWithoutWhatCouldActOnAReader(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		got := submit(t, servicetest.On(t, db), reports.Submission{
			Link:   "a\x00\xff\x1bb",
			Reason: " <b>'é\r\n\x00|\xc3|\x1b[2J|\u009b|\u202eevil\u200f ",
		})
		apitest.Equal(t, "the address", got.Address, "a\uFFFD\uFFFD\uFFFDb")
		apitest.Equal(t, "the reason", got.Reason, "<b>'é\n\uFFFD|\uFFFD|\uFFFD[2J|\uFFFD|\uFFFDevil")
	})
}

func TestBadSubmissionIsRefusedWithItsCause(t *testing.T) {
	s := servicetest.New(t)
	for text, submission := range map[string]reports.Submission{
		"link: is required":            {Link: " \n"},
		"link: has 2001 characters":    {Link: strings.Repeat("é", 2001)},
		"reason: has 2001 characters":  {Link: "sale", Reason: strings.Repeat("é", 2001)},
		"link: has no code":            {Link: "https://go.example/"},
		"link: is not an address of t": {Link: "https://bank.example/sale"},
		"is not an address of this":    {Link: "bank.example/login"},
		"paste the short link":         {Link: "192.0.2.1:8080/login"},
	} {
		servicetest.WantError(t, s.Reports.Submit(t.Context(), submission), errs.KindInvalid, text)
	}
}

func TestRateLimitCountsKnownAndUnknownCodesAlikeByNetwork(t *testing.T) {
	s := servicetest.New(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	send := func(code, address string) error {
		from := visitor.ClientAddress{Client: netip.MustParseAddr(address)}
		return s.Reports.Submit(t.Context(), reports.Submission{Link: code, From: from})
	}
	for i := range 50 {
		servicetest.Check(t, send("sale", fmt.Sprintf("2001:db8::1:%x", i)))
		servicetest.Check(t, send("unknown", fmt.Sprintf("2001:db8::2:%x", i)))
	}
	servicetest.WantError(t, send("sale", "2001:db8::3"), errs.KindRateLimited, "send this one again in")
	servicetest.WantError(t, send("unknown", "2001:db8::3"), errs.KindRateLimited, "send this one again in")
	servicetest.Check(t, send("sale", "2001:db8:0:1::3"))
}

func TestIdenticalReportIsStoredOnceWhileItIsOpen(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := servicetest.On(t, db)
		s.AddLink(s.Admin, "sale", links.Fields{})
		send := func() int64 { return submit(t, s, reports.Submission{Link: "sale", Reason: "Spam"}).ID }
		apitest.Equal(t, "the reports of a double click", []int64{send(), send()}, []int64{1, 1})
		edit(t, s, "sale", links.Fields{URL: new("https://phish.example/")})
		apitest.Equal(t, "the report of a new target", send(), 2)
		_, err := s.Reports.Decide(t.Context(), s.Admin, 2, reports.Decision{Status: abuse.StatusDismissed})
		servicetest.Check(t, err)
		apitest.Equal(t, "the report after a dismissal", send(), 3)
	})
}

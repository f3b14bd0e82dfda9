package stats_test

import (
	"slices"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// Each user's link has a different power of two as its clicks, so a total shows whose clicks it includes.
const (
	adminClicks = 1
	anaClicks   = 2
	bobClicks   = 4
)

// clickedSite has an admin and two members, each with one link that is named after them.
type clickedSite struct {
	*servicetest.Site
	ana, bob auth.Principal
	anasLink *link.Link
	query    stats.Query // covers all clicks
}

func newClickedSite(t *testing.T) *clickedSite {
	t.Helper()
	s := &clickedSite{Site: servicetest.New(t), query: stats.Query{From: "2027-03-01", To: "2027-03-01"}}
	addClickedLink := func(owner auth.Principal, clicks int) *link.Link {
		l := s.AddLink(owner, "of-"+owner.Account.Name, links.Fields{})
		noon := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
		dbtest.Record(t, s.DB, slices.Repeat([]click.Click{{Route: &l.Route, At: noon.Unix()}}, clicks))
		return l
	}
	s.ana = s.AddMember("ana")
	s.bob = s.AddMember("bob")
	addClickedLink(s.Admin, adminClicks)
	s.anasLink = addClickedLink(s.ana, anaClicks)
	addClickedLink(s.bob, bobClicks)
	return s
}

func withScope(p auth.Principal, scope auth.Scope) auth.Principal {
	return auth.NewPrincipal(p.Account, scope)
}

func TestOverviewCoversOnlyTheLinksThatThePrincipalMaySee(t *testing.T) {
	s := newClickedSite(t)
	tests := []struct {
		name       string
		principal  auth.Principal
		owner      string
		wantClicks int64
		wantLinks  []string
	}{
		{"admin", s.Admin, "", adminClicks + anaClicks + bobClicks, []string{"of-bob", "of-ana", "of-admin"}},
		{"admin names a member", s.Admin, "ana", anaClicks, []string{"of-ana"}},
		{"admin names themselves", s.Admin, auth.AdminName, adminClicks, []string{"of-admin"}},
		{"admin with a read key", withScope(s.Admin, auth.ScopeRead), "", adminClicks, []string{"of-admin"}},
		{"member", s.ana, "", anaClicks, []string{"of-ana"}},
		{"member names themselves in another case", s.ana, "ANA", anaClicks, []string{"of-ana"}},
		{"member with a read key", withScope(s.bob, auth.ScopeRead), "", bobClicks, []string{"of-bob"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			report, err := s.Stats.Overview(t.Context(), test.principal, test.owner, s.query)
			servicetest.Check(t, err)
			var codes []string
			for _, l := range report.Links {
				codes = append(codes, l.Code)
			}
			if report.Clicks != test.wantClicks || !slices.Equal(codes, test.wantLinks) {
				t.Errorf("got %d clicks on %q; want %d on %q", report.Clicks, codes, test.wantClicks, test.wantLinks)
			}
		})
	}
}

func TestOverviewIsDeniedWithoutRevealingWhoExists(t *testing.T) {
	s := newClickedSite(t)
	tests := []struct {
		name      string
		principal auth.Principal
		owner     string
		wantKind  errs.Kind
		wantText  string
	}{
		{"member names another member", s.ana, "bob", errs.KindNotFound, `there is no user or team named "bob"`},
		{"member names an unknown user", s.ana, "eve", errs.KindNotFound, `there is no user or team named "eve"`},
		{"admin names an unknown user", s.Admin, "eve", errs.KindNotFound, `there is no user or team named "eve"`},
		{"admin with a write key", withScope(s.Admin, auth.ScopeWrite), "bob", errs.KindForbidden, "the admin scope"},
		{"create key", withScope(s.ana, auth.ScopeCreate), "ana", errs.KindForbidden, "read scope"},
		{"anonymous", auth.Principal{}, "", errs.KindUnauthenticated, "API key"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			report, err := s.Stats.Overview(t.Context(), test.principal, test.owner, s.query)
			servicetest.WantError(t, err, test.wantKind, test.wantText)
			if report != nil {
				t.Errorf("got the report %+v; want none", report)
			}
		})
	}
}

func TestOnlyTheOwnerAndAdminsReadALinksStatistics(t *testing.T) {
	s := newClickedSite(t)
	for name, principal := range map[string]auth.Principal{
		"owner":                 s.ana,
		"owner with a read key": withScope(s.ana, auth.ScopeRead),
		"admin":                 s.Admin,
	} {
		t.Run(name, func(t *testing.T) {
			report, err := s.Stats.OfLink(t.Context(), principal, s.anasLink, s.query)
			servicetest.Check(t, err)
			if report.Clicks != anaClicks {
				t.Errorf("got %d clicks; want %d", report.Clicks, anaClicks)
			}
		})
	}

	denied := []struct {
		name      string
		principal auth.Principal
		wantKind  errs.Kind
		wantText  string
	}{
		{"another member", s.bob, errs.KindNotFound, link.ErrNotFound.Error()},
		{"admin with a write key", withScope(s.Admin, auth.ScopeWrite), errs.KindNotFound, link.ErrNotFound.Error()},
		{"owner with a create key", withScope(s.ana, auth.ScopeCreate), errs.KindForbidden, "read scope"},
		{"anonymous", auth.Principal{}, errs.KindUnauthenticated, "API key"},
	}
	for _, test := range denied {
		t.Run(test.name, func(t *testing.T) {
			report, err := s.Stats.OfLink(t.Context(), test.principal, s.anasLink, s.query)
			servicetest.WantError(t, err, test.wantKind, test.wantText)
			if report != nil {
				t.Errorf("got the report %+v; want none", report)
			}
		})
	}
}

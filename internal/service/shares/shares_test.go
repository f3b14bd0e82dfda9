package shares_test

import (
	"errors"
	"net/netip"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/share"
	"atajo/internal/core/visitor"
	"atajo/internal/service/accounts"
	"atajo/internal/service/auditlog"
	"atajo/internal/service/links"
	"atajo/internal/service/shares"
	"atajo/internal/service/stats"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

type site struct {
	*servicetest.Site
	t *testing.T
}

func eachSite(t *testing.T, test func(t *testing.T, s site)) {
	t.Helper()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) { test(t, site{Site: servicetest.On(t, db), t: t}) })
}

func client(n byte) visitor.ClientAddress {
	return visitor.ClientAddress{Client: netip.AddrFrom4([4]byte{192, 0, 2, n})}
}

func (s site) create(p auth.Principal, request shares.Request) string {
	s.t.Helper()
	_, url, err := s.Shares.Create(s.t.Context(), p, request)
	servicetest.Check(s.t, err)
	return url
}

func (s site) open(url string) *shares.Page {
	s.t.Helper()
	page, err := s.Shares.Open(s.t.Context(), path.Base(url), client(1))
	servicetest.Check(s.t, err)
	return page
}

func (s site) wantEnded(when, url string) {
	s.t.Helper()
	if _, err := s.Shares.Open(s.t.Context(), path.Base(url), client(1)); !errors.Is(err, share.ErrNotFound) {
		s.t.Errorf("%s, opening the share gave the error %v; want share.ErrNotFound", when, err)
	}
}

func (s site) list(request paging.Request) paging.Page[*share.Share] {
	s.t.Helper()
	page, err := s.Shares.List(s.t.Context(), s.Admin, "", request)
	servicetest.Check(s.t, err)
	return page
}

func (s site) editAna(fields accounts.UserFields) {
	s.t.Helper()
	_, err := s.Users.Edit(s.t.Context(), s.Admin, "ana", fields)
	servicetest.Check(s.t, err)
}

func (s site) move(code, owner string) {
	s.t.Helper()
	_, err := s.Links.Edit(s.t.Context(), s.Admin, link.Ref{Code: code}, links.Fields{Owner: &owner})
	servicetest.Check(s.t, err)
}

func TestShareEndsForGoodWhenItsLinkIsDeletedOrMoved(t *testing.T) {
	eachSite(t, func(t *testing.T, s site) {
		ana := s.AddMember("ana")
		urls := map[string]string{}
		for _, code := range []string{"deleted", "moved", "transferred"} {
			s.AddLink(ana, code, links.Fields{})
			urls[code] = s.AddShare(ana, code).URL
		}

		servicetest.Check(t, s.Links.Delete(t.Context(), ana, link.Ref{Code: "deleted"}))
		s.AddLink(ana, "deleted", links.Fields{})
		s.wantEnded("after the code was used again", urls["deleted"])

		s.move("moved", "admin")
		s.move("moved", "ana")
		s.wantEnded("after the link moved away and back", urls["moved"])

		s.open(urls["transferred"])
		job, err := s.Reassignments.StartForUser(t.Context(), s.Admin, "ana", "admin")
		servicetest.Check(t, err)
		_, err = s.DB.Reassignments.Step(t.Context(), &job)
		servicetest.Check(t, err)
		if left := s.list(paging.Request{}).Items; len(left) > 0 {
			t.Errorf("the share %+v is still listed", left[0])
		}
	})
}

func TestShareWorksOnlyWhileItsOwnerIsNotSuspended(t *testing.T) {
	eachSite(t, func(t *testing.T, s site) {
		s.AddLink(s.AddMember("ana"), "sale", links.Fields{Tags: &[]string{"spring"}})
		url := s.create(s.Admin, shares.Request{Tag: "spring", Owner: "ana"})

		s.editAna(accounts.UserFields{Suspended: new(true)})
		s.wantEnded("while the owner is suspended", url)
		s.editAna(accounts.UserFields{Suspended: new(false), Deactivated: new(true)})
		s.open(url)

		s.move("sale", "admin")
		servicetest.Check(t, s.Users.Delete(t.Context(), s.Admin, "ana"))
		s.AddLink(s.AddMember("ana"), "new", links.Fields{Tags: &[]string{"spring"}})
		s.wantEnded("after the owner was deleted, and the name used again", url)
	})
}

func TestResetThatRevokesKeysAlsoRevokesTheUsersShares(t *testing.T) {
	eachSite(t, func(t *testing.T, s site) {
		ana := s.AddMember("ana")
		s.AddLink(ana, "sale", links.Fields{})
		own := s.create(ana, shares.Request{Link: link.Ref{Code: "sale"}})
		admins := s.create(s.Admin, shares.Request{Link: link.Ref{Code: "sale"}})

		_, err := s.Passwords.SetAndRevokeKeys(t.Context(), s.Admin, "ana", "a new long password")
		servicetest.Check(t, err)
		s.wantEnded("after the reset", own)
		s.open(admins)
	})
}

func TestShareWorksOnlyWhileItsMakerCanReadTheStatistics(t *testing.T) {
	eachSite(t, func(t *testing.T, s site) {
		team := s.AddTeam("sales")
		ana := s.Join(s.AddMember("ana"), team, auth.TeamEditor)
		s.AddLink(ana, "sale", links.Fields{Owner: &team.Name})
		byTeamKey := s.AddShare(auth.NewPrincipal(team, auth.ScopeWrite), "sale").URL
		byCommand := s.AddShare(auth.Operator(ana.Account), "sale").URL
		byAna := s.AddShare(ana, "sale").URL

		s.Join(ana, team, auth.TeamViewer)
		s.open(byAna)
		s.editAna(accounts.UserFields{Deactivated: new(true)})
		s.wantEnded("while the maker is deactivated", byAna)
		s.editAna(accounts.UserFields{Deactivated: new(false), Suspended: new(true)})
		s.wantEnded("while the maker is suspended", byAna)
		s.editAna(accounts.UserFields{Suspended: new(false)})
		s.open(byAna)

		servicetest.Check(t, s.Teams.RemoveMember(t.Context(), s.Admin, "sales", "ana"))
		s.wantEnded("after the maker left the team", byAna)
		if why := shares.WhyStopped(s.list(paging.Request{}).Items[0]); !strings.Contains(why, "may no longer see") {
			t.Errorf("the list says %q of it", why)
		}
		servicetest.Check(t, s.Users.Delete(t.Context(), s.Admin, "ana"))
		s.wantEnded("after the maker was deleted", byAna)
		s.open(byTeamKey)
		s.open(byCommand)
	})
}

func TestExpiredShareIsGoneAtOnceAndThenPruned(t *testing.T) {
	eachSite(t, func(t *testing.T, s site) {
		l := s.AddLink(s.Admin, "sale", links.Fields{})
		lasting := s.create(s.Admin, shares.Request{Link: link.Ref{Code: "sale"}, ExpiresAt: time.Now().Add(time.Hour)})
		expired := &share.Share{Owner: s.Admin.Account, LinkID: l.ID, ExpiresAt: time.Now().Add(-time.Minute)}
		servicetest.Check(t, s.DB.Shares.Create(t.Context(), audit.Server(), expired, auth.HashSecret("expired")))

		s.wantEnded("after its time", "expired")
		if listed := s.list(paging.Request{}).Items; len(listed) != 1 {
			t.Errorf("%d shares are listed; want 1", len(listed))
		}
		for _, want := range []bool{true, false} {
			if deleted, err := s.DB.Shares.Prune(t.Context(), time.Now()); err != nil || deleted != want {
				t.Errorf("Prune gave %t, %v; want %t", deleted, err, want)
			}
		}
		s.open(lasting)
	})
}

func TestSharesArePagedRevokedAndAuditedWithoutTheirSecrets(t *testing.T) {
	eachSite(t, func(t *testing.T, s site) {
		s.AddLink(s.Admin, "sale", links.Fields{})
		older := s.AddShare(s.Admin, "SALE")
		newer := s.AddShare(s.Admin, "sale")
		first := s.list(paging.Request{Limit: 1})
		second := s.list(paging.Request{Limit: 1, Cursor: first.Next})
		back := s.list(paging.Request{Limit: 1, Cursor: second.Previous, Backward: true})
		got := []int64{first.Items[0].ID, second.Items[0].ID, back.Items[0].ID}
		if !slices.Equal(got, []int64{newer.ID, older.ID, newer.ID}) || second.Items[0].Link.Code != "sale" {
			t.Errorf("the pages have the shares %v, and the second is %+v", got, second.Items[0])
		}

		servicetest.Check(t, s.Shares.Revoke(t.Context(), s.Admin, older.ID))
		s.wantEnded("after it was revoked", older.URL)
		servicetest.WantError(t, s.Shares.Revoke(t.Context(), s.Admin, older.ID), errs.KindNotFound, "no such share")
		s.open(newer.URL)

		entries, err := s.Audit.List(t.Context(), s.Admin, auditlog.Filter{}, paging.Request{Limit: 2})
		servicetest.Check(t, err)
		for i, action := range []audit.Action{audit.ShareRevoked, audit.ShareCreated} {
			entry := entries.Items[i]
			if entry.Action != action || !slices.Equal(entry.Changes.Names(), []string{"code"}) {
				t.Errorf("the audit log has %+v; want %s, with only the code", entry, action)
			}
		}
	})
}

func TestUTMValuesAndCodeAreWithheldForALinkWithAccessControl(t *testing.T) {
	eachSite(t, func(t *testing.T, s site) {
		for name, options := range map[string]links.OptionFields{
			"open":     {ExpiredURL: new(`https://example.com/?"confirm":`)},
			"password": {Password: new("open sesame")},
			"limit":    {MaxClicks: new(int64(5))},
			"confirm":  {Confirm: new(true)},
		} {
			fields := links.Fields{URL: new("https://example.com/?utm_source=mail"), Tags: &[]string{name}}
			fields.OptionFields = options
			l := s.AddLink(s.Admin, name, fields)
			dbtest.Record(t, s.DB, []click.Click{{Route: &l.Route, At: time.Now().Unix()}})

			for _, request := range []shares.Request{{Link: link.Ref{Code: name}}, {Tag: name}} {
				page := s.open(s.create(s.Admin, request))
				report, err := page.Report(t.Context(), stats.Query{})
				servicetest.Check(t, err)
				linkName := page.LinkName
				if page.Tag != "" {
					linkName = report.TopLinks[0].Name
				}
				isOpen := name == "open"
				if report.Clicks != 1 || (len(report.UTMSources) > 0) != isOpen || (linkName != "") != isOpen {
					t.Errorf("%+v has %d clicks, the sources %v and the link %q",
						request, report.Clicks, report.UTMSources, linkName)
				}
			}
		}

		request := links.CreateRequest{Private: true, Fields: links.Fields{URL: new("https://example.com/")}}
		private, err := s.Links.Create(t.Context(), s.Admin, request)
		servicetest.Check(t, err)
		if name := s.open(s.AddShare(s.Admin, private.Code).URL).LinkName; name != "" {
			t.Errorf("the page of a private link names it %q", name)
		}
	})
}

func TestBadRequestNamesItsCause(t *testing.T) {
	s := site{Site: servicetest.New(t), t: t}
	s.AddLink(s.Admin, "sale", links.Fields{Tags: &[]string{"spring"}})
	sale := link.Ref{Code: "sale"}
	for text, request := range map[string]shares.Request{
		"is required":           {Tag: " "},
		"one link or one tag":   {Link: sale, Tag: "spring"},
		"goes only with a tag":  {Link: sale, Owner: "admin"},
		"goes only with a code": {Link: link.Ref{Domain: "go.example"}, Tag: "spring"},
		"has the tag":           {Tag: "sprung"},
		"control character":     {Tag: "a\x00"},
		"create it first":       {Tag: "spring", Owner: "nobody"},
		"shorten it":            {Link: sale, Name: strings.Repeat("n", share.MaxNameLength+1)},
		"in the past":           {Link: sale, ExpiresAt: time.Now().Add(-time.Second)},
	} {
		_, _, err := s.Shares.Create(t.Context(), s.Admin, request)
		servicetest.WantError(t, err, errs.KindInvalid, text)
	}
}

func TestShareDoesNotOutliveTheKeyThatMakesIt(t *testing.T) {
	s := site{Site: servicetest.New(t), t: t}
	s.AddLink(s.Admin, "sale", links.Fields{})
	p := s.Admin
	p.KeyLimits.ExpiresAt = time.Now().Add(time.Hour).Truncate(time.Second)
	s.AddShare(p, "sale")
	if got := s.list(paging.Request{}).Items[0].ExpiresAt; !got.Equal(p.KeyLimits.ExpiresAt) {
		t.Errorf("the share expires at %v; want %v", got, p.KeyLimits.ExpiresAt)
	}
	later := shares.Request{Link: link.Ref{Code: "sale"}, ExpiresAt: time.Now().Add(2 * time.Hour)}
	_, _, err := s.Shares.Create(t.Context(), p, later)
	servicetest.WantError(t, err, errs.KindForbidden, "expires later")
}

func TestOwnerHasALimitedNumberOfSharesThatHaveNotExpired(t *testing.T) {
	file := filepath.Join(t.TempDir(), "atajo.db")
	s := site{Site: servicetest.On(t, dbtest.OpenFile(t, file)), t: t}
	s.AddLink(s.Admin, "sale", links.Fields{})
	dbtest.Exec(t, file, `
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
		INSERT INTO shares (hash, owner_id, tag, name, created_at, expires_at)
		SELECT randomblob(32), users.id, 'spring', '', 0, CASE i WHEN 1 THEN 1 END FROM n, users`)

	s.AddShare(s.Admin, "sale")
	_, _, err := s.Shares.Create(t.Context(), s.Admin, shares.Request{Link: link.Ref{Code: "sale"}})
	servicetest.WantError(t, err, errs.KindConflict, "revoke one first")
}

// untilLimited calls try until it fails with a rate limit, which must happen.
func untilLimited(t *testing.T, try func() error) {
	t.Helper()
	for range 2000 {
		if errs.KindOf(try()) == errs.KindRateLimited {
			return
		}
	}
	t.Fatal("no request was limited")
}

func TestEachClientAndEachShareIsRateLimited(t *testing.T) {
	s := site{Site: servicetest.New(t), t: t}
	s.AddLink(s.Admin, "sale", links.Fields{})
	untilLimited(t, func() error {
		_, err := s.Shares.Open(t.Context(), "unknown", client(2))
		return err
	})
	busy := s.open(s.AddShare(s.Admin, "sale").URL)
	untilLimited(t, func() error {
		_, err := busy.Report(t.Context(), stats.Query{})
		return err
	})
	_, err := s.open(s.AddShare(s.Admin, "sale").URL).Report(t.Context(), stats.Query{})
	servicetest.Check(t, err)
}

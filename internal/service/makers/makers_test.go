package makers_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/service/auditlog"
	"atajo/internal/service/links"
	"atajo/internal/service/makers"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

const (
	spammer = "203.0.113.7"
	other   = "198.51.100.9"
)

type site struct {
	*servicetest.Site
	t *testing.T
}

func newSite(t *testing.T, db *sqldb.DB, options ...func(*service.Config)) site {
	allowAnonymous := func(config *service.Config) { config.AllowAnonymous = true }
	return site{Site: servicetest.On(t, db, append(options, allowAnonymous)...), t: t}
}

func (s site) tryCreate(address string) (*link.Link, error) {
	p := auth.Principal{ClientAddress: visitor.ClientAddress{Client: netip.MustParseAddr(address)}}
	return s.Links.Create(s.t.Context(), p, links.CreateRequest{Fields: links.Fields{URL: new("https://a.example/")}})
}

// create makes an anonymous link, and returns it as an admin sees it.
func (s site) create(address string) *link.Link {
	s.t.Helper()
	created, err := s.tryCreate(address)
	servicetest.Check(s.t, err)
	apitest.Equal(s.t, "the maker in the creator's own answer", created.Maker, "")
	return s.reread(created)
}

func (s site) reread(l *link.Link) *link.Link {
	s.t.Helper()
	found, err := s.Links.Get(s.t.Context(), s.Admin, link.Ref{Code: l.Code})
	servicetest.Check(s.t, err)
	return found
}

func (s site) list(request links.ListRequest) []*link.Link {
	s.t.Helper()
	found, err := paging.All(func(page paging.Request) (paging.Page[*link.Link], error) {
		request.Page = page
		return s.Links.List(s.t.Context(), s.Admin, request)
	})
	servicetest.Check(s.t, err)
	return found
}

func TestMakerIsTheSameForOneNetworkOfOneInstallation(t *testing.T) {
	s := newSite(t, dbtest.Open(t))
	for _, c := range []struct {
		a, b   string
		isSame bool
	}{
		{spammer, "::ffff:" + spammer, true},
		{spammer, "203.0.113.8", false},
		{"2001:db8:1:2::1", "2001:db8:1:2:ffff::9", true},
		{"2001:db8:1:2::1", "2001:db8:1:3::1", false},
	} {
		apitest.Equal(t, c.a+" is "+c.b, s.create(c.a).Maker == s.create(c.b).Maker, c.isSame)
	}
	maker := s.create(spammer).Maker
	apitest.Equal(t, "the maker on another node", newSite(t, s.DB).create(spammer).Maker, maker)
	if newSite(t, dbtest.Open(t)).create(spammer).Maker == maker {
		t.Error("another installation has the same hash")
	}
}

func TestStopLeavesNoWorkingLinkAmidConcurrentCreates(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSite(t, db)
		maker := s.create(spammer).Maker
		innocent := s.create(other)

		var started, done sync.WaitGroup
		for range 4 {
			started.Add(1)
			done.Go(func() {
				_, err := s.tryCreate(spammer)
				started.Done()
				for err == nil {
					_, err = s.tryCreate(spammer)
				}
				servicetest.WantError(t, err, errs.KindForbidden, "an admin has stopped")
			})
		}
		started.Wait()
		result, err := s.Makers.Stop(t.Context(), s.Admin, maker)
		servicetest.Check(t, err)
		done.Wait()

		made := s.list(links.ListRequest{Criteria: links.Criteria{Maker: maker}})
		apitest.Equal(t, "the count of locked links", int(result.Changed), len(made))
		apitest.Equal(t, "the maker's count", int(result.Maker.Links), len(made))
		working := s.list(links.ListRequest{Status: string(link.StatusActive)})
		if len(working) != 1 || working[0].ID != innocent.ID {
			t.Errorf("%d links work; want only that of the other maker", len(working))
		}

		again, err := s.Makers.Stop(t.Context(), s.Admin, strings.ToUpper(maker))
		servicetest.Check(t, err)
		apitest.Equal(t, "the links that a repeat locks", again.Changed, 0)
		apitest.Equal(t, "the refusal after a repeat", again.Maker.RefusedUntil, result.Maker.RefusedUntil)
		s.create(other)
	})
}

func TestRefusalCostsNoRateLimitAndCanBeUndone(t *testing.T) {
	s := newSite(t, dbtest.Open(t), func(c *service.Config) { c.AnonymousRate = ratelimit.Rate{N: 2, Per: time.Hour} })
	first := s.create(spammer)
	_, err := s.Makers.Stop(t.Context(), s.Admin, first.Maker)
	servicetest.Check(t, err)
	for range 3 {
		_, err = s.tryCreate(spammer)
		servicetest.WantError(t, err, errs.KindForbidden, "until")
	}

	for _, unlock := range []bool{false, true} {
		result, err := s.Makers.Allow(t.Context(), s.Admin, first.Maker, unlock)
		servicetest.Check(t, err)
		apitest.Equal(t, "refused", result.Maker.Refused(), false)
		apitest.Equal(t, "locked", s.reread(first).Locked, !unlock)
	}
	s.create(spammer)

	entries, err := s.Audit.List(t.Context(), s.Admin, auditlog.Filter{}, paging.Request{})
	servicetest.Check(t, err)
	var events []string
	for _, entry := range entries.Items {
		if strings.HasPrefix(string(entry.Action), "maker.") {
			events = append(events, fmt.Sprint(entry.Action, " ", entry.Subject))
		}
	}
	subject := " " + first.Maker[:4]
	want := []string{string(audit.MakerAllowed) + subject, string(audit.MakerRefused) + subject}
	apitest.Equal(t, "the events", events, want)
}

func TestListPagesThroughMakersInBothOrders(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSite(t, db)
		var last []*link.Link // of makers with 3, 1 and 2 links
		for i, count := range []int{3, 1, 2} {
			address := fmt.Sprint("203.0.113.", i)
			for range count - 1 {
				s.create(address)
			}
			time.Sleep(2 * time.Millisecond) // Times of creation are in milliseconds.
			last = append(last, s.create(address))
		}
		_, err := s.Makers.Stop(t.Context(), s.Admin, last[1].Maker)
		servicetest.Check(t, err)

		for _, c := range []struct {
			request makers.ListRequest
			want    []int
		}{
			{makers.ListRequest{}, []int{0, 2, 1}},
			{makers.ListRequest{Sort: makers.SortByRecent}, []int{2, 1, 0}},
			{makers.ListRequest{Since: last[1].CreatedAt}, []int{2, 1}},
			{makers.ListRequest{Refused: "true"}, []int{1}},
			{makers.ListRequest{Refused: "false"}, []int{0, 2}},
		} {
			found, err := paging.All(func(page paging.Request) (paging.Page[sqldb.Maker], error) {
				c.request.Page = paging.Request{Limit: 1, Cursor: page.Cursor}
				return s.Makers.List(t.Context(), s.Admin, c.request)
			})
			servicetest.Check(t, err)
			var got []int
			for _, m := range found {
				got = append(got, slices.IndexFunc(last, func(l *link.Link) bool { return l.Maker == m.Hash }))
			}
			apitest.Equal(t, fmt.Sprintf("%+v", c.request), got, c.want)
		}
	})
}

func TestBadRequestsAreRejectedWithTheirCause(t *testing.T) {
	s := newSite(t, dbtest.Open(t))
	ctx := t.Context()
	maker := s.create(spammer).Maker

	_, err := s.Makers.Stop(ctx, s.Admin, spammer)
	servicetest.WantError(t, err, errs.KindInvalid, "16 hexadecimal digits")
	_, err = s.Makers.Stop(ctx, s.Admin, "0123456789abcdef")
	servicetest.WantError(t, err, errs.KindNotFound, "no such maker")
	for _, until := range []time.Time{time.Now().Add(-time.Minute), time.Now().AddDate(2, 0, 0)} {
		_, err = s.Makers.StopUntil(ctx, s.Admin, maker, until)
		servicetest.WantError(t, err, errs.KindInvalid, "until: must lie ahead")
	}

	member := s.AddMember("ana")
	for _, criteria := range []links.Criteria{{Maker: maker}, {Anonymous: "true"}, {Anonymous: "false"}} {
		_, err = s.Links.List(ctx, member, links.ListRequest{Criteria: criteria})
		servicetest.WantError(t, err, errs.KindForbidden, "only an admin")
		_, err = s.Links.Select(ctx, member, links.Selection{Filter: &links.SelectionFilter{Criteria: criteria}})
		servicetest.WantError(t, err, errs.KindForbidden, "only an admin")
	}
}

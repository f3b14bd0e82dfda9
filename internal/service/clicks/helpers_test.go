package clicks_test

import (
	"reflect"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service/clicks"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

// site is an installation whose tests date their clicks from start.
type site struct {
	*servicetest.Site
	t     *testing.T
	start time.Time // a midnight in UTC, some days ago
}

func newSite(t *testing.T, on *servicetest.Site) *site {
	const day = 24 * time.Hour
	return &site{Site: on, t: t, start: time.Now().UTC().Truncate(day).Add(-5 * day)}
}

func onEachEngine(t *testing.T, test func(*testing.T, *site)) {
	t.Helper()
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) { test(t, newSite(t, servicetest.On(t, db))) })
}

// clickAt returns a person's click on a link, some seconds after the start.
func (s *site) clickAt(l *link.Link, seconds int) click.Click {
	return click.Click{Route: &l.Route, At: s.start.Unix() + int64(seconds)}
}

func (s *site) record(clicks ...click.Click) {
	s.t.Helper()
	dbtest.Record(s.t, s.DB, clicks)
}

func (s *site) page(p auth.Principal, q clicks.Query, request paging.Request) clicks.Page {
	s.t.Helper()
	page, err := s.Clicks.List(s.t.Context(), p, "", q, request)
	servicetest.Check(s.t, err)
	return page
}

// all returns the clicks of every page.
func (s *site) all(p auth.Principal, q clicks.Query) []clicks.Click {
	s.t.Helper()
	all, err := paging.All(func(request paging.Request) (paging.Page[clicks.Click], error) {
		return s.page(p, q, request).Page, nil
	})
	servicetest.Check(s.t, err)
	return all
}

// seconds returns the time of each click, as for clickAt.
func (s *site) seconds(clicks []clicks.Click) []int {
	var seconds []int
	for _, c := range clicks {
		seconds = append(seconds, int(c.At.Unix()-s.start.Unix()))
	}
	return seconds
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

package clicks_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/service"
	"atajo/internal/service/clicks"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestClickShowsTheTargetThatItGot(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		const base = "https://shop.example/"
		split := func(a, b string) links.OptionFields {
			return links.OptionFields{Split: &[]link.Variant{{URL: base + a, Weight: 1}, {URL: base + b, Weight: 1}}}
		}
		l := s.AddLink(s.Admin, "sale", links.Fields{URL: new(base + "old"), OptionFields: split("kept", "dropped")})
		other := s.AddLink(s.Admin, "other", links.Fields{URL: new(base + "foreign")})
		for i, name := range []string{"old", "kept", "dropped", "new", "foreign"} {
			c := s.clickAt(l, -i)
			c.Target = base + name
			s.record(c)
		}
		s.record(s.clickAt(other, -10))
		_, err := s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: "sale"},
			links.Fields{URL: new(base + "new"), OptionFields: split("kept", "added")})
		servicetest.Check(t, err)
		_, err = s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: "other"}, links.Fields{URL: new(base + "next")})
		servicetest.Check(t, err)

		var targets []string
		for _, c := range s.all(s.Admin, clicks.Query{}) {
			name := "null"
			if c.Target != nil {
				name = strings.TrimPrefix(*c.Target, base)
			}
			targets = append(targets, name)
		}
		wantEqual(t, "the targets", targets, []string{"old", "kept", "dropped", "new", "null", "foreign"})
	})
}

func TestCursorIsStableWhileClicksArriveAndAreCompacted(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		l := s.AddLink(s.Admin, "sale", links.Fields{})
		for _, second := range []int{1, 2, 2, 2, 2, 3} {
			s.record(s.clickAt(l, second))
		}
		want := s.all(s.Admin, clicks.Query{})
		wantEqual(t, "the order", s.seconds(want), []int{3, 2, 2, 2, 2, 1})

		var got []clicks.Click
		request := paging.Request{Limit: 2}
		for i := range 3 {
			page := s.page(s.Admin, clicks.Query{}, request)
			wantEqual(t, fmt.Sprint("page ", i, " has a cursor"), page.Next != "", i < 2)
			got = append(got, page.Items...)
			request.Cursor = page.Next
			s.record(s.clickAt(l, 10+i))
			dbtest.CompactClickLog(t, s.DB)
		}
		wantEqual(t, "the clicks of all pages", got, want)
	})
}

func TestClicksOfMissingAndForeignLinksNeitherShowNorShortenAPage(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		ana := s.AddMember("ana")
		own := s.AddLink(ana, "own", links.Fields{})
		deleted := s.AddLink(ana, "deleted", links.Fields{})
		// No tombstone hides the clicks of these two. After a restore, a spool can hold such clicks.
		lost := *own
		lost.ID += 1 << 30
		foreign := *s.AddLink(s.Admin, "foreign", links.Fields{})
		foreign.Owner = ana.Account.ID

		recorded := []click.Click{s.clickAt(own, 1), s.clickAt(own, 2), s.clickAt(own, 5000), s.clickAt(&lost, 0)}
		for i := range 1100 {
			recorded = append(recorded, s.clickAt(deleted, 10+i), s.clickAt(&lost, 10+i), s.clickAt(&foreign, 10+i))
		}
		s.record(recorded...)
		servicetest.Check(t, s.Links.Delete(t.Context(), ana, link.Ref{Code: "deleted"}))
		s.AddLink(ana, "deleted", links.Fields{})

		first := s.page(ana, clicks.Query{}, paging.Request{Limit: 2})
		wantEqual(t, "the first page", s.seconds(first.Items), []int{5000, 2})
		last := s.page(ana, clicks.Query{}, paging.Request{Limit: 1, Cursor: first.Next})
		wantEqual(t, "the last page", s.seconds(last.Items), []int{1})
		wantEqual(t, "its cursor", last.Next, "")
		wantEqual(t, "the lines of an export", strings.Count(s.export(ana, clicks.JSONLines), "\n"), 3)
		wantEqual(t, "the clicks that an admin sees", len(s.all(s.Admin, clicks.Query{})), 1103)
	})
}

// addLongLinks adds more text in targets than either a page or the cache of links holds. Each target ends with its
// link's code, and each link gets two clicks.
func (s *site) addLongLinks() (clickCount int) {
	const count = 300
	var requests []links.CreateRequest
	for i := range count {
		alias := fmt.Sprint("long", i)
		url := "https://shop.example/" + strings.Repeat("x", 32_000) + alias
		requests = append(requests, links.CreateRequest{Alias: &alias, Fields: links.Fields{URL: &url}})
	}
	results, err := s.Links.CreateBatch(s.t.Context(), s.Admin, requests)
	servicetest.Check(s.t, err)
	var recorded []click.Click
	for i, result := range results {
		servicetest.Check(s.t, result.Err)
		recorded = append(recorded, s.clickAt(result.Link, i), s.clickAt(result.Link, count+i))
	}
	s.record(recorded...)
	return len(recorded)
}

func TestPageOfLongTargetsEndsEarlyAndLosesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, servicetest.New(t))
	count := s.addLongLinks()
	encoded, err := json.Marshal(s.page(s.Admin, clicks.Query{}, paging.Request{Limit: paging.MaxLimit}).Items)
	servicetest.Check(t, err)
	if len(encoded) > paging.MaxBytes || len(encoded) < paging.MaxBytes*9/10 {
		t.Errorf("a page has %d bytes; want just under %d", len(encoded), paging.MaxBytes)
	}

	all := s.all(s.Admin, clicks.Query{})
	wantEqual(t, "the number of clicks", len(all), count)
	for i, c := range all {
		if s.seconds(all[i : i+1])[0] != count-1-i || !strings.HasSuffix(*c.Target, "x"+c.Code) {
			t.Fatalf("click %d is at %v on %s, with the wrong time or target", i, c.At, c.Code)
		}
	}
}

func TestRangeIsExactAndDatesAreInTheZone(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		const kolkataMidnight = 18*3600 + 1800
		l := s.AddLink(s.Admin, "sale", links.Fields{})
		for _, second := range []int{-60 * 86400, 7, 8, 9, kolkataMidnight - 1, kolkataMidnight} {
			c := s.clickAt(l, second)
			c.Country = []string{"DE", "FR"}[second&1]
			s.record(c)
		}
		at := func(seconds time.Duration) string { return s.start.Add(seconds * time.Second).Format(time.RFC3339) }
		date := s.start.Format(time.DateOnly)
		for _, c := range []struct {
			query clicks.Query
			want  []int
		}{
			{clicks.Query{To: at(8)}, []int{7, -60 * 86400}},
			{clicks.Query{From: at(8), To: at(9)}, []int{8}},
			{clicks.Query{From: date, To: date, Zone: "Asia/Kolkata"}, []int{kolkataMidnight - 1, 9, 8, 7}},
			{clicks.Query{From: date, Filter: stats.Filter{"country": {"de"}}}, []int{kolkataMidnight, 8}},
		} {
			wantEqual(t, fmt.Sprint(c.query), s.seconds(s.all(s.Admin, c.query)), c.want)
		}
	})
}

func TestEachPrincipalSeesOnlyTheirClicks(t *testing.T) {
	onEachEngine(t, func(t *testing.T, s *site) {
		ana := s.AddMember("ana")
		ben := s.AddMember("ben")
		bens := s.AddLink(ben, "bens", links.Fields{})
		s.record(s.clickAt(s.AddLink(ana, "anas", links.Fields{}), 1), s.clickAt(bens, 2))
		ctx := t.Context()
		var everything clicks.Query

		wantEqual(t, "ana's clicks", s.seconds(s.all(ana, everything)), []int{1})
		wantEqual(t, "the admin's clicks", s.seconds(s.all(s.Admin, everything)), []int{2, 1})
		page, err := s.Clicks.List(ctx, s.Admin, "ben", everything, paging.Request{})
		servicetest.Check(t, err)
		wantEqual(t, "ben's clicks, for the admin", s.seconds(page.Items), []int{2})

		_, err = s.Clicks.List(ctx, ana, "ben", everything, paging.Request{})
		servicetest.WantError(t, err, errs.KindNotFound, "no user")
		_, err = s.Clicks.Export(ctx, ana, "ben", everything, clicks.CSV)
		servicetest.WantError(t, err, errs.KindNotFound, "no user")
		_, err = s.Clicks.ListOfLink(ctx, ana, bens, everything, paging.Request{})
		servicetest.WantError(t, err, errs.KindNotFound, "link")
		_, err = s.Clicks.ExportOfLink(ctx, ana, bens, everything, clicks.CSV)
		servicetest.WantError(t, err, errs.KindNotFound, "link")
		_, err = s.Clicks.ListOfLink(ctx, auth.NewPrincipal(ben.Account, auth.ScopeCreate), bens, everything,
			paging.Request{})
		servicetest.WantError(t, err, errs.KindForbidden, "read scope")
	})
}

func TestForeignCursorsAreRejected(t *testing.T) {
	t.Parallel()
	s := newSite(t, servicetest.New(t))
	for _, cursor := range []string{
		`nonsense`, `{"l":"clicks","k":{}}`, `{"l":"singleClicks"}`, `{"l":"singleClicks","k":"c_12"}`,
	} {
		request := paging.Request{Cursor: base64.RawURLEncoding.EncodeToString([]byte(cursor))}
		_, err := s.Clicks.List(t.Context(), s.Admin, "", clicks.Query{}, request)
		servicetest.WantError(t, err, errs.KindInvalid, "cursor")
	}
}

func withRetention(retention time.Duration) func(*service.Config) {
	return func(c *service.Config) { c.ClickLog = eventlog.NewLog(c.DB, eventlog.NewBuiltIn(c.DB), retention) }
}

func TestListHasANoteOnlyIfItsRangeReachesBeyondTheLog(t *testing.T) {
	t.Parallel()
	s := newSite(t, servicetest.New(t, withRetention(10*24*time.Hour)))
	l := s.AddLink(s.Admin, "sale", links.Fields{})
	s.record(s.clickAt(l, -20*86400), s.clickAt(l, 1))

	page := s.page(s.Admin, clicks.Query{}, paging.Request{})
	wantEqual(t, "the clicks", s.seconds(page.Items), []int{1})
	if len(page.Notes) != 1 || !strings.Contains(page.Notes[0], "--click-retention") {
		t.Errorf("got the notes %q; want one on the retention", page.Notes)
	}
	page = s.page(s.Admin, clicks.Query{From: s.start.Format(time.DateOnly)}, paging.Request{})
	wantEqual(t, "the notes within the log", page.Notes, nil)
}

func TestNeitherListsNorExportsPretendToWorkWithTheLogOff(t *testing.T) {
	t.Parallel()
	s := servicetest.New(t, withRetention(0))
	_, err := s.Clicks.List(t.Context(), s.Admin, "", clicks.Query{}, paging.Request{})
	servicetest.WantError(t, err, errs.KindInvalid, "--click-retention off")
	_, err = s.Clicks.Export(t.Context(), s.Admin, "", clicks.Query{}, clicks.CSV)
	servicetest.WantError(t, err, errs.KindInvalid, "--click-retention off")
}

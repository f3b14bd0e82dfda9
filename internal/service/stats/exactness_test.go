package stats_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

const (
	realReferrer = "real.example"
	floodBatches = 5
	floodClicks  = floodBatches * (2*150 + 1)
)

// flood records batches in which a real referrer has fewer clicks than any made-up one, but the most in all.
func (s *site) flood(l *link.Link) {
	for batch := range floodBatches {
		clicks := []click.Click{{Referrer: realReferrer}}
		for i := range 150 {
			spam := click.Click{Referrer: fmt.Sprintf("spam%d-%d.example", batch, i)}
			clicks = append(clicks, spam, spam)
		}
		s.record(l, noon, clicks...)
	}
}

// people returns one click by each of n visitors.
func people(n int) []click.Click {
	clicks := make([]click.Click, n)
	for i := range clicks {
		clicks[i].Visitor = click.VisitorHash(uint32(i) * 0x9e3779b1)
	}
	return clicks
}

func TestFloodOfReferrersKeepsTheRealOne(t *testing.T) {
	s := newSite(t)
	l := s.AddLink(s.Admin, "sale", links.Fields{})
	s.flood(l)
	for _, report := range []*stats.Report{s.ofLink(l, aroundNoon(nil)), s.overview(aroundNoon(nil))} {
		wantCounts(t, report.Referrers[:1], count(realReferrer, floodBatches))
		wantNotes(t, report)
	}

	deleted := s.AddLink(s.Admin, "gone", links.Fields{})
	s.record(deleted, noon, click.Click{Referrer: "gone.example"})
	servicetest.Check(t, s.Links.Delete(t.Context(), s.Admin, link.Ref{Code: "gone"}))
	report := s.overview(aroundNoon(nil))
	wantCounts(t, report.Referrers[:1], count(realReferrer, floodBatches))
	wantNotes(t, report, "counts of referrers may be too low", "deleted links")
	if report.Clicks != floodClicks+1 || len(report.Links) != 1 {
		t.Errorf("got %d clicks and %d links; want the deleted link's click, but not the link",
			report.Clicks, len(report.Links))
	}
}

func TestRankingThatMayLackANameSaysSo(t *testing.T) {
	s := newSite(t)
	l := s.AddLink(s.Admin, "sale", links.Fields{})
	clicks := make([]click.Click, 120_000) // The log then forgets names with one click more than once.
	for i := range clicks {
		clicks[i].Referrer = fmt.Sprintf("r%d.example", i)
	}
	dbtest.Record(t, s.DB, onLink(l, noon, clicks))
	report := s.ofLink(l, aroundNoon(stats.Filter{"bot": {"false"}}))
	wantNotes(t, report, "too many referrers to rank them all")
	if len(report.Inexact) != 1 || !report.Inexact["referrers"] {
		t.Errorf("got %v as inexact; want the referrers", report.Inexact)
	}
}

func TestLogIsScannedOnlyForWhatRollupsCannotAnswer(t *testing.T) {
	s := newSite(t)
	l := s.AddLink(s.Admin, "sale", links.Fields{Tags: &[]string{"red"}})
	visitors := people(3000)
	for hour := range 3 {
		s.record(l, noon.Add(time.Duration(hour)*time.Hour+40*time.Minute), visitors[1000*hour:][:1000]...)
	}
	s.record(l, noon, visitors[0])

	report := s.overview(aroundNoon(nil))
	if report.Visitors != 3000 || len(s.backend.scans) != 0 {
		t.Errorf("got %d visitors after the scans %+v; want 3000, and none", report.Visitors, s.backend.scans)
	}

	s.backend.ceiling = 1000 // enough for the edge, but not for the whole range
	halfPast := noon.Add(30 * time.Minute)
	report = s.overview(between(halfPast, halfPast.Add(day)))
	wantNotes(t, report)
	wantCounts(t, report.Countries, count(stats.Unknown, 3000))
	wantCounts(t, report.Tags, count("red", 3000))
	if scans := s.backend.scans; len(scans) != 1 || scans[0].To > noon.Add(time.Hour).Unix() {
		t.Errorf("got the scans %+v; want one of the first hour", scans)
	}
}

func TestScanThatIsTooLargeLeavesNotes(t *testing.T) {
	s := newSite(t)
	flooded := s.AddLink(s.Admin, "flooded", links.Fields{})
	s.flood(flooded)
	s.backend.ceiling = floodClicks - 1
	wantNotes(t, s.ofLink(flooded, aroundNoon(nil)), "counts of referrers may be too low", "too many to count")

	popular := s.AddLink(s.Admin, "popular", links.Fields{})
	dbtest.Record(t, s.DB, onLink(popular, noon, slices.Repeat(people(2000), 51)))
	const clicks = 102_000
	s.backend.ceiling = 10*clicks - 1
	wantNotes(t, s.ofLink(popular, aroundNoon(nil)), "visitors is an estimate", "too many to count")
	s.backend.ceiling = 10 * clicks
	s.DB.SetBusy(true)
	wantNotes(t, s.ofLink(popular, aroundNoon(nil)), "visitors is an estimate", "while the server is busy")
	if len(s.backend.scans) != 0 {
		t.Errorf("got the scans %+v; want none", s.backend.scans)
	}

	s.DB.SetBusy(false)
	report := s.ofLink(popular, aroundNoon(nil))
	if report.Visitors != 2000 || report.VisitorsAreEstimated {
		t.Errorf("got %d visitors and the notes %q; want exactly 2000", report.Visitors, report.Notes)
	}
}

func TestOnlyAFilteredQueryFailsWithTheLog(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	l := s.AddLink(s.Admin, "sale", links.Fields{})
	s.flood(l)
	s.backend.hangs = true
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
	defer cancel()

	report, err := s.Stats.Overview(ctx, s.Admin, "", aroundNoon(nil))
	servicetest.Check(t, err)
	wantNotes(t, report, "counts of referrers may be too low", "could not be read")
	if report.Clicks != floodClicks || !report.Inexact["referrers"] {
		t.Errorf("got %d clicks, and %v as inexact", report.Clicks, report.Inexact)
	}
	_, err = s.Stats.Overview(ctx, s.Admin, "", aroundNoon(stats.Filter{"country": {"DE"}}))
	servicetest.WantError(t, err, errs.KindUnavailable, "shorten the range")
}

func TestTagsAreExactAmongMoreLinksThanARollupLists(t *testing.T) {
	const linkCount = click.MaxLinks + 100
	s := newSite(t)
	var (
		inserts []*sqldb.LinkInsert
		clicks  []click.Click
	)
	for i := range linkCount {
		l := dbtest.NewLink(link.Generated, fmt.Sprintf("%07d", i))
		l.Tags = []string{"all"}
		inserts = append(inserts, &sqldb.LinkInsert{Link: l})
		clicks = append(clicks, click.Click{Route: &l.Route, At: noon.Unix()})
	}
	servicetest.Check(t, s.DB.Links.Create(t.Context(), inserts))
	dbtest.Record(t, s.DB, clicks)

	report := s.overview(aroundNoon(nil))
	wantCounts(t, report.Tags, count("all", linkCount))
	wantNotes(t, report)
	s.Stats = s.withRetention(0)
	wantNotes(t, s.overview(aroundNoon(nil)),
		"top links may be missing", "counts of tags may be too low", "--click-retention off")
}

func TestVisitorsOfErasedClicksAreNotCounted(t *testing.T) {
	s := newSite(t)
	erased := s.AddLink(s.Admin, "erased", links.Fields{})
	s.record(erased, noon, click.Click{Visitor: 1})
	s.record(s.AddLink(s.Admin, "kept", links.Fields{}), noon, click.Click{Visitor: 2}, click.Click{Visitor: 2})
	servicetest.Check(t, s.Clicks.Erase(t.Context(), s.Admin, erased))

	report := s.overview(aroundNoon(nil))
	wantNotes(t, report)
	if report.Clicks != 2 || report.Visitors != 1 {
		t.Errorf("got %d clicks by %d visitors; want 2 by 1", report.Clicks, report.Visitors)
	}
	s.Stats = s.withRetention(0)
	wantNotes(t, s.overview(aroundNoon(nil)), "people whose clicks were erased", "--click-retention off")
}

func TestDeletedLinkAddsAtMostItsClicksToTheVisitorsOfTheLog(t *testing.T) {
	s := newSite(t)
	erased := s.AddLink(s.Admin, "erased", links.Fields{})
	s.record(erased, noon, click.Click{Visitor: 1}, click.Click{Visitor: 2}, click.Click{Visitor: 3})
	s.record(s.AddLink(s.Admin, "kept", links.Fields{}), noon, slices.Repeat([]click.Click{{Visitor: 4}}, 9)...)
	s.record(s.AddLink(s.Admin, "deleted", links.Fields{}), noon, click.Click{Visitor: 5})
	servicetest.Check(t, s.Clicks.Erase(t.Context(), s.Admin, erased))
	servicetest.Check(t, s.Links.Delete(t.Context(), s.Admin, link.Ref{Code: "deleted"}))

	if report := s.overview(aroundNoon(nil)); report.Clicks != 10 || report.Visitors != 2 {
		t.Errorf("got %d clicks by %d visitors; want 10 by 2", report.Clicks, report.Visitors)
	}
}

func TestTargetsFromTheLogIncludeFormerOnes(t *testing.T) {
	s := newSite(t)
	long := "https://a.example/" + strings.Repeat("long/", 100)
	const short = "https://b.example/"
	split := []link.Variant{{URL: long, Weight: 1}, {URL: short, Weight: 1}}
	l := s.AddLink(s.Admin, "sale", links.Fields{OptionFields: links.OptionFields{Split: &split}})
	s.record(l, noon, click.Click{Target: long}, click.Click{Target: long}, click.Click{Target: short})
	noSplit := links.Fields{OptionFields: links.OptionFields{Split: &[]link.Variant{}}}
	l, err := s.Links.Edit(t.Context(), s.Admin, link.Ref{Code: "sale"}, noSplit)
	servicetest.Check(t, err)
	s.record(l, noon.Add(time.Hour), click.Click{})

	for _, filter := range []stats.Filter{nil, {"bot": {"false"}}} {
		q := aroundNoon(filter)
		report := s.ofLink(l, q)
		wantCounts(t, report.Targets, count(long, 2), count(short, 1), count(l.URL, 1))
		wantNotes(t, report)

		q.From = noon.Add(time.Hour).Format(time.RFC3339)
		if got := s.ofLink(l, q).Targets; got != nil {
			t.Errorf("got the targets %v for a range without a split", got)
		}
	}
}

func TestPreviousRangeOfWholeDaysIgnoresClockChanges(t *testing.T) {
	s := newSite(t)
	for _, test := range []struct{ from, to, wantFrom string }{
		{"2025-03-31", "2025-04-06", "2025-03-24T00:00:00+01:00"},
		{"2025-03-30", "2025-03-30", "2025-03-29T00:00:00+01:00"},
		{"2025-03-30T06:00:00+02:00", "2025-03-30T12:00:00+02:00", "2025-03-29T23:00:00+01:00"},
	} {
		report := s.overview(stats.Query{From: test.from, To: test.to, Zone: "Europe/Madrid", Compare: "previous"})
		if got := report.Previous; got.From.Format(time.RFC3339) != test.wantFrom || !got.To.Equal(report.From) {
			t.Errorf("before %s: got %+v; want it from %s", test.from, got, test.wantFrom)
		}
	}
}

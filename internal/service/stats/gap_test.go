package stats_test

import (
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/service/stats"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestRangeBeyondTheLogHasNotes(t *testing.T) {
	s := newSite(t)
	old := s.AddLink(s.Admin, "old", links.Fields{})
	recent := s.AddLink(s.Admin, "recent", links.Fields{})
	hour := time.Now().Add(-10 * day).Truncate(time.Hour)
	s.record(old, hour, click.Click{Country: "DE", Visitor: 1})
	s.record(old, hour.Add(40*time.Minute), click.Click{Country: "DE", Visitor: 2})
	s.record(old, time.Now(), click.Click{Country: "DE", Visitor: 3})
	s.record(recent, time.Now(), click.Click{Country: "DE"})
	s.Stats = s.withRetention(7 * day)

	filtered := stats.Query{Filter: stats.Filter{"country": {"DE"}}}
	wantNotes(t, s.ofLink(recent, filtered))
	report := s.ofLink(old, filtered)
	wantNotes(t, report, "deleted after 7 days (--click-retention). Earlier clicks may be missing")
	if report.Clicks != 1 || !report.VisitorsAreEstimated || !report.Inexact["countries"] {
		t.Errorf("got %d clicks, and %v as inexact", report.Clicks, report.Inexact)
	}
	filtered.From = time.Now().Add(-6 * day).Format(time.RFC3339)
	filtered.Compare = stats.ComparePrevious
	wantNotes(t, s.ofLink(old, filtered), "Previous period: Single clicks are kept from")

	wantNotes(t, s.ofLink(old, stats.Query{}))
	splitHour := stats.Query{From: hour.Add(30 * time.Minute).Format(time.RFC3339)}
	report = s.ofLink(old, splitHour)
	wantNotes(t, report, "may be too low", "visitors may be too high", "deleted after 7 days")
	wantCounts(t, report.Countries, count("DE", 1), count(stats.Other, 1))
	s.Stats = s.withRetention(0)
	wantNotes(t, s.ofLink(old, splitHour), "may be too low", "visitors may be too high", "--click-retention off")
}

// recordAsFormat1 records a click as the first release did: only in sums, and without a city, a language or UTM values.
func (s *site) recordAsFormat1(l *link.Link, at time.Time) {
	batch := dbtest.Batches(s.t, at, onLink(l, at, people(1)))[0]
	batch.Block = nil
	for i, entry := range batch.Entries {
		batch.Entries[i].Aggregate = withoutFieldsFrom(entry.Aggregate, firstFieldAfterFormat1)
	}
	_, err := s.DB.Clicks.Record(s.t.Context(), []*click.Batch{batch})
	servicetest.Check(s.t, err)
}

// firstFieldAfterFormat1 is the number of the field for cities in docs/click-batch.proto.
const firstFieldAfterFormat1 = 17

func withoutFieldsFrom(message []byte, first protowire.Number) []byte {
	var kept []byte
	for len(message) > 0 {
		number, _, size := protowire.ConsumeField(message)
		if number < first {
			kept = append(kept, message[:size]...)
		}
		message = message[size:]
	}
	return kept
}

func TestClicksOfTheFirstReleaseHaveNotes(t *testing.T) {
	s := newSite(t)
	old := s.AddLink(s.Admin, "old", links.Fields{})
	recent := s.AddLink(s.Admin, "recent", links.Fields{})
	s.recordAsFormat1(old, noon)
	s.record(old, noon.Add(time.Minute), click.Click{City: "Bonn"})
	s.record(recent, noon.Add(time.Minute), click.Click{City: "Bonn"})

	report := s.ofLink(old, aroundNoon(nil))
	wantCounts(t, report.Cities, count("Bonn", 1), count(stats.Other, 1))
	wantNotes(t, report, "older release recorded 1 click without cities, languages, UTM sources", "are kept from")
	if len(s.backend.scans) != 0 {
		t.Errorf("got the scans %+v; want none", s.backend.scans)
	}

	// The gap ends within the quarter-hour in which both links have clicks.
	inBonn := aroundNoon(stats.Filter{"city": {"Bonn"}})
	wantNotes(t, s.ofLink(old, inBonn),
		"kept from 2025-03-01 12:00 UTC on: earlier ones were recorded by an older release")
	wantNotes(t, s.ofLink(recent, inBonn))
}

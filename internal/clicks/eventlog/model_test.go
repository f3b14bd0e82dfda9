package eventlog_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
)

// model is the reference for a Backend: a plain list of clicks. The times of its clicks must differ.
type model []click.Click

func pick[T any](rng *rand.Rand, values ...T) T { return values[rng.IntN(len(values))] }

// randomClicks returns clicks on some links within three days before end, each in a microsecond of its own.
func randomClicks(rng *rand.Rand, routes []*link.Route, end time.Time, n int) []click.Click {
	clicks := make([]click.Click, n)
	latest := end.UnixMicro() - rng.Int64N(2*click.DaySeconds*click.MicrosPerSecond)
	spread := pick[int64](rng, 2, 1000, 1_000_000)
	for i := range clicks {
		latest -= 1 + rng.Int64N(spread)
		clicks[i] = click.Click{
			Route:    routes[rng.IntN(1+rng.IntN(len(routes)))],
			At:       latest / click.MicrosPerSecond,
			Micros:   int32(latest % click.MicrosPerSecond),
			Bot:      pick(rng, "", "", "", "", "curl", "Googlebot"),
			Visitor:  click.VisitorHash(rng.Uint32N(3000) << 20),
			Referrer: pick(rng, "", "a.example", "b.example", fmt.Sprint(rng.IntN(400), ".example")),
			Country:  pick(rng, "", "DE", "IN"),
			City:     pick(rng, "", "", "Bonn", "São Paulo", "L'Aquila"),
			Device:   pick(rng, "mobile", "desktop"),
			UTM:      click.UTM{Source: pick(rng, "", "", "poster", `a\b"c`)},
		}
	}
	return clicks
}

// randomSelection returns a selection with a few conditions that fit randomClicks.
func randomSelection(rng *rand.Rand, routes []*link.Route, end time.Time) click.Selection {
	s := click.Selection{Owners: auth.AllOwners(), To: end.Unix() + 1}
	sometimes := func() bool { return rng.IntN(4) == 0 }
	if sometimes() {
		s.Owners = auth.OwnedBy(pick(rng, routes...).Owner)
	}
	if sometimes() {
		s.Links = []int64{}
		for range rng.IntN(4) {
			s.Links = append(s.Links, pick(rng, routes...).ID)
		}
		slices.Sort(s.Links)
		s.Links = slices.Compact(s.Links)
	}
	if sometimes() {
		s.Domains = []int64{pick(rng, routes...).Domain}
	}
	if sometimes() {
		s.From = end.Unix() - rng.Int64N(3*click.DaySeconds)
		s.To = s.From + rng.Int64N(2*click.DaySeconds)
	}
	if sometimes() {
		s.Kind = pick(rng, click.OnlyPeople, click.OnlyBots)
	}
	for d, names := range [click.NumDimensions][]string{
		click.Referrers:  {"", "a.example", "7.example"},
		click.Cities:     {"", "São Paulo", "L'Aquila"},
		click.UTMSources: {"", "poster", `a\b"c`},
		click.BotNames:   {"curl"},
	} {
		if names != nil && rng.IntN(6) == 0 {
			s.Names[d] = []string{pick(rng, names...), pick(rng, names...)}
		}
	}
	return s
}

// eventOf returns a click as the log must keep it, without its nonce.
func eventOf(c click.Click) click.Event {
	e := click.Event{
		ID:     click.EventID{Micros: c.At*click.MicrosPerSecond + int64(c.Micros)},
		Source: click.Source{Link: c.Route.ID, Owner: c.Route.Owner, Domain: c.Route.Domain},
		Target: click.TargetIDOf(c.Route.URL),
	}
	e.Names[click.BotNames] = c.Bot
	if c.Bot == "" {
		e.Visitor = c.Visitor
		e.Names[click.Referrers] = c.Referrer
		e.Names[click.Countries] = c.Country
		e.Names[click.Cities] = c.City
		e.Names[click.Devices] = c.Device
		e.Names[click.UTMSources] = c.UTM.Source
	}
	return e
}

func isSelected(s click.Selection, e click.Event) bool {
	for d, names := range s.Names {
		countsInDimension := e.IsBot() == (click.Dimension(d) == click.BotNames)
		if names != nil && (!countsInDimension || !slices.Contains(names, e.Names[d])) {
			return false
		}
	}
	return s.Owners.Includes(e.Owner) &&
		(s.Links == nil || slices.Contains(s.Links, e.Link)) &&
		(s.Domains == nil || slices.Contains(s.Domains, e.Domain)) &&
		e.ID.Unix() >= s.From && e.ID.Unix() < s.To &&
		(s.Kind == click.PeopleAndBots || e.IsBot() == (s.Kind == click.OnlyBots))
}

// list returns the selected clicks, the newest first.
func (m model) list(s click.Selection) []click.Event {
	var events []click.Event
	for _, c := range m {
		if e := eventOf(c); isSelected(s, e) {
			events = append(events, e)
		}
	}
	slices.SortFunc(events, func(a, b click.Event) int { return b.ID.Compare(a.ID) })
	return events
}

func rank[K cmp.Ordered](counts map[K]int64) click.Ranking[K] {
	var ranking click.Ranking[K]
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		ranking.Top = append(ranking.Top, click.Ranked[K]{Key: key, Clicks: counts[key]})
	}
	slices.SortStableFunc(ranking.Top, func(a, b click.Ranked[K]) int { return cmp.Compare(b.Clicks, a.Clicks) })
	return ranking
}

func summarize(s click.Selection, events []click.Event) *click.Summary {
	summary := new(click.Summary)
	if _, ok := s.SingleLink(); ok {
		summary.Targets = map[click.TargetID]int64{}
	}
	links := map[int64]int64{}
	visitors := map[click.VisitorHash]bool{}
	for _, e := range slices.Backward(events) {
		start := click.Floor(e.ID.Unix(), click.QuarterSeconds)
		if n := len(summary.Quarters); n == 0 || summary.Quarters[n-1].Start != start {
			summary.Quarters = append(summary.Quarters, click.Quarter{Start: start})
		}
		quarter := &summary.Quarters[len(summary.Quarters)-1]
		quarter.Clicks++
		links[e.Link]++
		if e.IsBot() {
			quarter.Bots++
			continue
		}
		visitors[e.Visitor] = true
		if summary.Targets != nil {
			summary.Targets[e.Target]++
		}
	}
	summary.Links = rank(links)
	summary.Visitors.Hashes = slices.Sorted(maps.Keys(visitors))
	for d := range click.NumDimensions {
		counts := map[string]int64{}
		for i := range events {
			if d != click.Targets && events[i].IsBot() == (d == click.BotNames) {
				counts[events[i].Names[d]]++
			}
		}
		summary.Names[d] = rank(counts)
	}
	return summary
}

// check compares each kind of query of a backend with the model.
func (m model) check(t *testing.T, backend eventlog.Backend, s click.Selection) {
	t.Helper()
	want := m.list(s)

	summary, err := backend.Summarize(t.Context(), s)
	check(t, err)
	slices.Sort(summary.Visitors.Hashes)
	if wantSummary := summarize(s, want); !reflect.DeepEqual(summary, wantSummary) {
		t.Fatalf("the summary of %+v is\n%.1500s; want\n%.1500s", s, fmt.Sprint(summary), fmt.Sprint(wantSummary))
	}

	quarters, err := backend.CountByQuarter(t.Context(), s)
	check(t, err)
	if !slices.Equal(quarters, summary.Quarters) {
		t.Fatalf("the quarters of %+v are %v; want %v", s, quarters, summary.Quarters)
	}

	var exported []*click.Event
	check(t, backend.Export(t.Context(), s, func(page []*click.Event) error {
		exported = append(exported, page...)
		return nil
	}))
	checkEvents(t, fmt.Sprintf("the export of %+v", s), exported, want)

	var listed []*click.Event
	for before := click.AfterAllEvents(); ; {
		page, err := backend.List(t.Context(), s, before, 1+len(want)/3)
		check(t, err)
		if len(page) == 0 {
			break
		}
		listed = append(listed, page...)
		before = page[len(page)-1].ID
	}
	checkEvents(t, fmt.Sprintf("the list of %+v", s), listed, want)
}

func checkEvents(t *testing.T, what string, got []*click.Event, want []click.Event) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s has %d clicks; want %d", what, len(got), len(want))
	}
	for i := range got {
		e := *got[i]
		e.ID.Nonce = 0
		if e != want[i] {
			t.Fatalf("click %d of %s is %+v; want %+v", i, what, e, want[i])
		}
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

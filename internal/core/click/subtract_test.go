package click

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"atajo/internal/core/link"
)

// sumsOf returns the aggregates of clicks by subject. A subject without clicks has none.
func sumsOf(t rapid.TB, clicks []Click) map[Subject]*Aggregate {
	t.Helper()
	batcher := NewBatcher(testInstallation)
	for _, c := range clicks {
		batcher.Add(c)
	}
	sums := map[Subject]*Aggregate{}
	for _, data := range batcher.Flush(time.Unix(noon, 0)) {
		batch, err := DecodeBatch(data)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range batch.Entries {
			if sums[entry.Subject] == nil {
				sums[entry.Subject] = new(Aggregate)
			}
			if err := sums[entry.Subject].Add(entry.Aggregate); err != nil {
				t.Fatal(err)
			}
		}
	}
	return sums
}

// reencoded returns a as a reader of its encoding gets it.
func reencoded(t rapid.TB, a *Aggregate) *Aggregate {
	t.Helper()
	read := new(Aggregate)
	if err := read.Add(a.Append(nil)); err != nil {
		t.Fatal(err)
	}
	return read
}

func TestSubtractingALinkLeavesNoCountTooHigh(t *testing.T) {
	erased := &link.Route{ID: 1}
	kept := &link.Route{ID: 2}
	rapid.Check(t, func(t *rapid.T) {
		var clicks []Click
		keptByReferrer := map[string]int64{}
		add := func(route *link.Route, referrer int) {
			c := Click{Route: route, At: noon + int64(referrer%4)*QuarterSeconds, Referrer: fmt.Sprint("r", referrer)}
			clicks = append(clicks, c)
			if route == kept {
				keptByReferrer[c.Referrer]++
			}
		}
		for _, referrer := range rapid.SliceOfN(rapid.IntRange(0, 2*MaxNames), 1, 200).Draw(t, "kept") {
			add(kept, referrer)
		}
		keptClicks := int64(len(clicks))
		wantQuarters := sumsOf(t, clicks)[Everything].Quarters
		erasedNames := rapid.IntRange(MaxNames-5, MaxNames+5).Draw(t, "erased names")
		for referrer := range erasedNames {
			add(erased, referrer)
		}

		sums := sumsOf(t, clicks)
		all := sums[Everything]
		if !all.Includes(erased.ID, sums[OfLink(erased.ID)]) {
			t.Fatal("Everything does not include a link")
		}
		wasListed := all.Top(Referrers, MaxNames)
		all.Subtract(erased.ID, sums[OfLink(erased.ID)])
		all = reencoded(t, all)

		if !slices.Equal(all.Quarters, wantQuarters) {
			t.Fatalf("the quarters are %v; want %v", all.Quarters, wantQuarters)
		}
		if got := all.Links(); !slices.Equal(got, []LinkCount{{ID: kept.ID, Min: keptClicks, Max: keptClicks}}) {
			t.Fatalf("the links are %v; want only %d clicks of the other", got, keptClicks)
		}
		got := map[string]int64{}
		for _, c := range all.Top(Referrers, MaxNames) {
			got[c.Name] = c.Clicks
		}
		unnamed := int64(max(erasedNames-MaxNames, 0))
		for _, c := range wasListed {
			if truth := keptByReferrer[c.Name]; got[c.Name] > truth || got[c.Name] < truth-unnamed {
				t.Fatalf("%s has %d clicks; want %d, or at most %d fewer", c.Name, got[c.Name], truth, unnamed)
			}
		}
	})
}

func TestVisitorsAreStaleOnlyIfPeopleWereSubtractedAndOthersRemain(t *testing.T) {
	erased := &link.Route{ID: 1}
	kept := &link.Route{ID: 2}
	for _, test := range []struct {
		name               string
		erasedBot, keptBot string
		wantStale          bool
		wantVisitors       int64
	}{
		{name: "people on both", wantStale: true, wantVisitors: 2},
		{name: "only a bot is subtracted", erasedBot: "curl", wantVisitors: 1},
		{name: "only a bot remains", keptBot: "curl"},
	} {
		sums := sumsOf(t, []Click{
			{Route: erased, At: noon, Visitor: 1, Bot: test.erasedBot},
			{Route: kept, At: noon, Visitor: 2, Bot: test.keptBot},
		})
		sums[Everything].Subtract(erased.ID, sums[OfLink(erased.ID)])
		merged := reencoded(t, sums[Everything])
		mustAdd(t, merged, sums[OfLink(kept.ID)].Append(nil))
		merged = reencoded(t, merged)
		if merged.HasStaleVisitors() != test.wantStale || merged.Visitors() != test.wantVisitors {
			t.Errorf("%s: %d visitors, stale = %t", test.name, merged.Visitors(), merged.HasStaleVisitors())
		}
		merged.Reset()
		if merged.HasStaleVisitors() {
			t.Errorf("%s: an empty aggregate has stale visitors", test.name)
		}
	}
}

func TestSubtractingClicksThatWereNeverAddedLeavesAValidAggregate(t *testing.T) {
	missing := Click{Route: &link.Route{ID: 1}, At: noon, Country: "FR"}
	part := sumsOf(t, []Click{missing})[OfLink(1)]
	others := slices.Repeat([]Click{{Route: &link.Route{ID: 2}, At: noon, Country: "DE"}}, 3)
	all := sumsOf(t, others)[Everything]
	if all.Includes(1, part) {
		t.Error("an aggregate includes a link that it does not list")
	}

	all.Subtract(1, part)
	if got := all.Top(Countries, 2); !slices.Equal(got, []Count{{Name: "DE", Clicks: 2}}) {
		t.Errorf("two clicks have the countries %v", got)
	}
	all.Subtract(1, sumsOf(t, slices.Repeat([]Click{missing}, 5))[OfLink(1)])
	if encoded := all.Append(nil); len(encoded) > 0 {
		t.Errorf("after more clicks than it had were subtracted, the aggregate is %x", encoded)
	}
}

package click

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
)

// eventsOf returns the single clicks of batches by their IDs. It checks that each batch has
// exactly the clicks that its entries count.
func eventsOf(t rapid.TB, batches []*Batch) map[EventID]Event {
	t.Helper()
	events := map[EventID]Event{}
	for _, batch := range batches {
		counted := countShares(batch.Entries)
		if batch.Block == nil {
			if len(counted) > 0 {
				t.Fatalf("batch %x counts clicks of links, but has no block", batch.ID)
			}
			continue
		}
		for e := range batch.Block.Events() {
			if _, isRepeated := events[e.ID]; isRepeated {
				t.Fatalf("the ID %v is repeated", e.ID)
			}
			events[e.ID] = *e
			counted[shareKey{link: e.Link, quarter: Floor(e.ID.Unix(), QuarterSeconds), isBot: e.IsBot()}]--
		}
		maps.DeleteFunc(counted, func(_ shareKey, clicks int64) bool { return clicks == 0 })
		if len(counted) > 0 {
			t.Fatalf("the entries of batch %x differ from its block by %v", batch.ID, counted)
		}
	}
	return events
}

func TestEachPartOfABatchHasTheClicksThatItCounts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clicks := variedClicks(rapid.IntRange(1, 1000).Draw(t, "clicks"), rapid.IntRange(1, 100).Draw(t, "links"))
		maxBytes := rapid.IntRange(MinBatchBytes, 10_000).Draw(t, "maxBytes")
		whole := flushClicks(t, clicks, MaxBatchBytes)
		want := eventsOf(t, whole)
		if len(want) != len(clicks) {
			t.Fatalf("%d single clicks; want %d", len(want), len(clicks))
		}
		if got := eventsOf(t, splitToFit(t, whole[0], maxBytes)); !maps.Equal(got, want) {
			t.Fatalf("the parts have the clicks %.500s; want %.500s", fmt.Sprint(got), fmt.Sprint(want))
		}
		if got := eventsOf(t, flushClicks(t, clicks, maxBytes)); len(got) != len(clicks) {
			t.Fatalf("small batches have %d clicks; want %d", len(got), len(clicks))
		}
	})
}

func TestViralLinkWithLongDistinctNamesFitsInBatches(t *testing.T) {
	route := &link.Route{ID: 1}
	clicks := make([]Click, 3*maxEntryClicks)
	for i := range clicks {
		clicks[i] = Click{Route: route, At: noon, Referrer: fmt.Sprint(strings.Repeat("r", 240), i)}
	}
	batches := flushClicks(t, clicks, MaxBatchBytes)
	for _, batch := range batches {
		if size := len(batch.Encode()); size > MaxBatchBytes {
			t.Errorf("a batch has %d bytes", size)
		}
	}
	referrers := map[string]bool{}
	for _, e := range eventsOf(t, batches) {
		referrers[e.Names[Referrers]] = true
	}
	if len(referrers) != len(clicks) {
		t.Errorf("%d distinct referrers are kept; want %d", len(referrers), len(clicks))
	}
}

func TestClickTakesItsTargetAndUTMValuesFromWhatItGot(t *testing.T) {
	const (
		tagged = "https://a.example/?utm_source=url&utm_medium=e%2Dmail+x#utm_campaign=fragment"
		plain  = "https://b.example/"
	)
	before := &link.Route{ID: 1, URL: tagged}
	edited := &link.Route{ID: 1, URL: plain}
	withUTM := &link.Route{ID: 2, URL: tagged, Options: &link.Options{UTM: link.UTM{Source: "link"}}}
	tests := []struct {
		click      Click
		wantTarget string
		wantUTM    UTM
	}{
		{Click{Route: before}, tagged, UTM{Source: "url", Medium: "e-mail x"}},
		{Click{Route: edited}, plain, UTM{}},
		{Click{Route: before, UTM: UTM{Source: "visit"}}, tagged, UTM{Source: "visit", Medium: "e-mail x"}},
		{Click{Route: withUTM}, tagged, UTM{Source: "link", Medium: "e-mail x"}},
		{Click{Route: withUTM, Target: plain}, plain, UTM{Source: "link"}},
		{Click{Route: before, Bot: "curl"}, tagged, UTM{}},
	}
	var clicks []Click
	for i, test := range tests {
		test.click.At = noon + int64(i)
		clicks = append(clicks, test.click)
	}
	for id, e := range eventsOf(t, flushClicks(t, clicks, MaxBatchBytes)) {
		test := tests[id.Unix()-noon]
		utm := UTM{Source: e.Names[UTMSources], Medium: e.Names[UTMMediums], Campaign: e.Names[UTMCampaigns]}
		if e.Target != TargetIDOf(test.wantTarget) || utm != test.wantUTM {
			t.Errorf("%+v has %+v; want %+v and the target %s", test.click, utm, test.wantUTM, test.wantTarget)
		}
	}
}

func TestUTMValuesAreCleanText(t *testing.T) {
	for query, want := range map[string]string{
		"a=1&utm_source=&utm_source=first&utm_source=second": "first",
		"xutm_source=no":                                "",
		"utm_source=50%off":                             "50%off",
		"utm_source=+%00a%0Ab%FF+":                      "ab",
		"utm_source=" + strings.Repeat("%E2%82%AC", 40): strings.Repeat("€", MaxUTMBytes/3),
	} {
		if got := RawUTM(query).Decode().Source; got != want {
			t.Errorf("%s gives %q; want %q", query, got, want)
		}
	}
}

func TestEntryOfALinkHasTheTimesOfItsFirstAndLastPerson(t *testing.T) {
	route := &link.Route{ID: 1}
	batches := flushClicks(t, []Click{
		{Route: route, At: noon + HourSeconds - 1, Bot: "curl"},
		{Route: route, At: noon + 2000},
		{Route: route, At: noon},
		{Route: route, At: noon + 7},
	}, MaxBatchBytes)
	entry := batches[0].Entries[1]
	if entry.Subject != OfLink(1) || entry.FirstAt != noon || entry.LastAt != noon+2000 {
		t.Errorf("the entry is %+v; want the times %d and %d", entry, noon, noon+2000)
	}
}

func TestBatchesWithoutBlocksHoldOnlySums(t *testing.T) {
	batcher := NewBatcher(testInstallation)
	batcher.OmitBlocks()
	batcher.Add(Click{Route: &link.Route{ID: 1}, At: noon})
	if batch := mustDecode(t, batcher.Flush(time.Unix(noon, 0))[0]); batch.Block != nil || batch.Clicks() != 1 {
		t.Errorf("the batch is %+v; want one click and no block", batch)
	}
}

func TestEventIDsSortAsTheirStrings(t *testing.T) {
	id := rapid.Custom(func(t *rapid.T) EventID {
		return EventID{
			Micros: rapid.Int64Range(0, maxMicros).Draw(t, "micros"),
			Nonce:  rapid.Uint64Range(0, nonceLimit-1).Draw(t, "nonce"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		a := id.Draw(t, "a")
		b := id.Draw(t, "b")
		parsed, ok := ParseEventID(a.String())
		if !ok || parsed != a || strings.Compare(a.String(), b.String()) != a.Compare(b) {
			t.Fatalf("%+v is %s, which parses as %+v; %+v is %s", a, a, parsed, b, b)
		}
	})
}

func neverErased(int64) bool { return false }

// summarizeBlocks returns the Summary of all clicks in the blocks of some batches.
func summarizeBlocks(t testing.TB, batches []*Batch) *Summary {
	t.Helper()
	selection := Selection{Owners: auth.AllOwners(), To: maxMicros}
	matcher := NewMatcher(selection)
	summary, err := Summarize(&selection, func(add func(*Matches)) error {
		for _, batch := range batches {
			if batch.Block != nil {
				add(matcher.Match(batch.Block, neverErased))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestSummaryOfAFloodCountsTheRealNameExactly(t *testing.T) {
	const (
		flood   = 2*maxCountedNames + 1000
		spacing = 10_000 // between two real clicks
	)
	route := &link.Route{ID: 1}
	rng := rand.New(rand.NewPCG(1, 2))
	var clicks []Click
	for i := range flood {
		hash := truncateHash(rng.Uint32())
		clicks = append(clicks, Click{Route: route, At: noon, Referrer: fmt.Sprint(i, ".example"), Visitor: hash})
		if i%spacing == 0 {
			clicks = append(clicks, Click{Route: route, At: noon, Referrer: "real.example", Visitor: hash})
		}
	}
	summary := summarizeBlocks(t, flushClicks(t, clicks, MaxBatchBytes))

	referrers := summary.Names[Referrers]
	want := Ranked[string]{Key: "real.example", Clicks: int64(len(clicks) - flood)}
	if referrers.Top[0] != want || referrers.UnlistedMax < 1 || referrers.UnlistedMax > 4 {
		t.Errorf("the first referrer is %+v, and others have up to %d; want %+v",
			referrers.Top[0], referrers.UnlistedMax, want)
	}
	if n := summary.Visitors.Count(); !summary.Visitors.IsSample || n < flood*9/10 || n > flood*11/10 {
		t.Errorf("%d visitors; want an estimate of %d", n, flood)
	}
}

// goldenBlock is a block as it is stored. It must never be edited to suit the code.
const goldenBlock = "" +
	"080210021a06070200002501220203002a04000100023206cfc3eee701003a020100420f85e08b8ebc949a0303000000" +
	"3b420f4a05e907010001520a000400eccdab000000005a111209612e6578616d706c651a04000101005a0e0805120463" +
	"75726c1a04000100015a0f080712054bc3b66c6e1a04000101005a0e080b120473616c651a0400010100"

func TestStoredBlockStillDecodes(t *testing.T) {
	data, err := hex.DecodeString(goldenBlock)
	if err != nil {
		t.Fatal(err)
	}
	block, err := DecodeBlock(data)
	if err != nil {
		t.Fatal(err)
	}
	var got []Event
	for e := range block.Events() {
		got = append(got, *e)
	}
	target := TargetIDOf("https://example.com/")
	want := []Event{
		{
			ID:      EventID{Micros: noon*MicrosPerSecond + 5, Nonce: 1001},
			Source:  Source{Link: 7, Owner: 3},
			Target:  target,
			Visitor: 0xabcdec00,
			Names:   [NumDimensions]string{Referrers: "a.example", Cities: "Köln", UTMCampaigns: "sale"},
		},
		{
			ID:     EventID{Micros: (noon + 1) * MicrosPerSecond, Nonce: 1002},
			Source: Source{Link: 300, Owner: 3, Domain: 2},
			Target: target,
			Names:  [NumDimensions]string{BotNames: "curl"},
		},
	}
	if !slices.Equal(got, want) {
		t.Errorf("the block has %+v; want %+v", got, want)
	}
}

func FuzzDecodeBlock(f *testing.F) {
	f.Add(flushClicks(f, variedClicks(20, 3), MaxBatchBytes)[0].Block.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		block, err := DecodeBlock(data)
		if err != nil {
			return
		}
		var clicks int64
		for _, quarter := range summarizeBlocks(t, []*Batch{{Block: block}}).Quarters {
			clicks += quarter.Clicks
		}
		repacked, err := DecodeBlock(block.repack(neverErased, nil).Data)
		if err != nil || repacked.Len() != block.Len() || clicks != int64(block.Len()) {
			t.Errorf("a block of %d clicks sums to %d, and repacking it fails with %v", block.Len(), clicks, err)
		}
	})
}

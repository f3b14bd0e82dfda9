package ingest

import (
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/testutil/dbtest"
)

const firefox = "Mozilla/5.0 (X11; Linux x86_64; rv:130.0) Gecko/20100101 Firefox/130.0"

// readRollups returns the sum of the link's rollup rows, how many rows there are, and their total size.
func (f *fixture) readRollups() (sum *click.Aggregate, rows, bytes int) {
	f.t.Helper()
	const endOfTime = 1 << 40 // in Unix seconds
	sum = new(click.Aggregate)
	err := f.db.Rollups.Aggregates(f.t.Context(), click.OfLink(f.link.ID), 0, endOfTime, func(row []byte) error {
		rows++
		bytes += len(row)
		return sum.Add(row)
	})
	must(f.t, err)
	return sum, rows, bytes
}

func liveHeapBytes() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// distinctVisit returns a visit whose address, user agent and long referrer differ for each n. If n is odd, the
// visit is a bot's.
func distinctVisit(f *fixture, at int64, n int) *Visit {
	agent := fmt.Sprintf("%s App/%d", firefox, n)
	if n%2 == 1 {
		agent = fmt.Sprintf("Flood%dbot/1.0", n)
	}
	longLabel := strings.Repeat("x", 60) + "."
	return &Visit{
		Route:     &f.link.Route,
		At:        at,
		Client:    netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)}),
		UserAgent: agent,
		Referrer:  fmt.Sprintf("https://%sn%d.example/", strings.Repeat(longLabel, 3), n),
	}
}

func TestFloodOfDistinctHeadersGrowsNeitherMemoryNorRollups(t *testing.T) {
	const (
		rounds         = 12
		visitsPerRound = 4000
		// By the end of this round, the cache of parsed user agents is nearly full.
		baselineRound = rounds / 3
	)
	f := newFixture(t, largeSpool)
	at := time.Now().Unix()
	var baseline int64
	for round := range rounds {
		for i := range visitsPerRound {
			f.Add(distinctVisit(f, at, round*visitsPerRound+i))
		}
		f.flush()
		must(t, f.shipSpool(t.Context()))
		dbtest.RollUpAll(t, f.db)
		if round == baselineRound {
			baseline = liveHeapBytes()
		}
	}

	// The headers since the baseline total 7 MB, and their hosts alone 2.7 MB, so a leak of either exceeds the limit.
	if growth := liveHeapBytes() - baseline; growth > 1<<20 {
		t.Errorf("memory grew by %d bytes", growth)
	}
	sum, rows, bytes := f.readRollups()
	referrers := len(slices.Collect(sum.Counts(click.Referrers)))
	bots := len(slices.Collect(sum.Counts(click.BotNames)))
	if rows != 1 || bytes > 32<<10 || referrers != click.MaxNames || bots != click.MaxNames {
		t.Errorf("%d rows of %d bytes hold %d referrers and %d bots", rows, bytes, referrers, bots)
	}
	f.wantTotals(rounds*visitsPerRound, 0)
}

func TestMalformedHeadersDoNotCorruptTheBatch(t *testing.T) {
	f := newFixture(t, largeSpool)
	add := func(agent, referrer, country string) {
		f.Add(&Visit{
			Route:     &f.link.Route,
			At:        time.Now().Unix(),
			UserAgent: agent,
			Referrer:  referrer,
			Country:   country,
		})
	}
	malformed := []string{
		"",
		"\x00",
		"a\x00b",
		"\xff\xfe",
		strings.Repeat("é", 40_000),
		"https://a\x00.example/",
		"https://\xff.example/",
		firefox + "\xff\x00",
	}
	for _, header := range malformed {
		add(header, "", "")
		add(firefox, header, header)
	}
	add(firefox, "https://good.example/page", "es")
	f.startAndStop()
	f.wantTotals(int64(2*len(malformed)+1), 0)

	dbtest.RollUpAll(t, f.db)
	sum, _, _ := f.readRollups()
	for dimension, name := range map[click.Dimension]string{click.Referrers: "good.example", click.Countries: "ES"} {
		counts := slices.Collect(sum.Counts(dimension))
		if !slices.Contains(counts, click.Count{Name: name, Clicks: 1}) {
			t.Errorf("%+v lacks %s", counts, name)
		}
	}
}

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

// rows returns the sum of the link's rows, their number and their size.
func (r *rig) rows() (sum *click.Aggregate, count, bytes int) {
	r.t.Helper()
	sum = new(click.Aggregate)
	r.check(r.store.Rollups.Aggregates(r.t.Context(), click.OfLink(r.link.ID), 0, 1<<40, func(tally []byte) error {
		count, bytes = count+1, bytes+len(tally)
		return sum.Add(tally)
	}))
	return sum, count, bytes
}

func liveBytes() int64 {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return int64(memory.HeapAlloc)
}

func TestFloodOfDistinctHeadersGrowsNeitherMemoryNorRows(t *testing.T) {
	const rounds, perRound = 12, 4000
	r := newRig(t, roomy)
	at, padding := time.Now().Unix(), strings.Repeat("x", 60)+"."
	var early int64
	for round := range rounds {
		for i := range perRound {
			n := round*perRound + i
			r.Add(&Visit{
				Route: &r.link.Route, At: at, Client: netip.AddrFrom4([4]byte{10, 0, byte(n >> 8), byte(n)}),
				UserAgent: fmt.Sprintf([]string{firefox + " App/%d", "Flood%dbot/1.0"}[i%2], n),
				Referrer:  fmt.Sprintf("https://%sn%d.example/", strings.Repeat(padding, 3), n),
			})
		}
		r.seal()
		r.check(r.ship(t.Context()))
		dbtest.RollUpAll(t, r.store)
		if round == rounds/3 { // the memo of agents is nearly full
			early = liveBytes()
		}
	}
	// The headers since then took 7 MB, and their hosts alone 2.7 MB.
	if grown := liveBytes() - early; grown > 1<<20 {
		t.Errorf("memory grew by %d bytes", grown)
	}
	sum, rows, bytes := r.rows()
	referrers, bots := len(sum.Top(click.Referrers, 1000)), len(sum.Top(click.BotNames, 1000))
	if rows != 1 || bytes > 32<<10 || referrers != click.MaxNames || bots != click.MaxNames {
		t.Errorf("%d rows of %d bytes hold %d referrers and %d bots", rows, bytes, referrers, bots)
	}
	r.wantSettled(rounds*perRound, 0)
}

func TestOddHeadersSpoilNoBatch(t *testing.T) {
	r := newRig(t, roomy)
	odd := []string{"", "\x00", "a\x00b", "\xff\xfe", strings.Repeat("é", 40_000), "https://a\x00.example/", "https://\xff.example/", firefox + "\xff\x00"}
	add := func(agent, referrer, country string) {
		r.Add(&Visit{Route: &r.link.Route, At: time.Now().Unix(), UserAgent: agent, Referrer: referrer, Country: country})
	}
	for _, header := range odd {
		add(header, "", "")
		add(firefox, header, header)
	}
	add(firefox, "https://good.example/page", "es")
	r.run()()
	r.wantSettled(int64(2*len(odd)+1), 0)
	dbtest.RollUpAll(t, r.store)
	sum, _, _ := r.rows()
	for d, name := range map[click.Dimension]string{click.Referrers: "good.example", click.Countries: "ES"} {
		if top := sum.Top(d, click.MaxNames); !slices.Contains(top, click.Count{Name: name, Clicks: 1}) {
			t.Errorf("%+v lacks %s", top, name)
		}
	}
}

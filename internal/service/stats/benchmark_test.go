package stats

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

const monthHours = 30 * 24

// audience draws people. Each dimension has a Zipf distribution.
type audience struct {
	random *rand.Rand
	names  [5][]string
	ranks  [5]*rand.Zipf
}

func newAudience(referrers, countries int) *audience {
	a := &audience{random: rand.New(rand.NewPCG(1, 2))}
	for d, values := range [...]int{referrers, countries, 6, 5, 3} {
		a.ranks[d] = rand.NewZipf(a.random, 1.1, 1, uint64(values-1))
		for i := range values {
			a.names[d] = append(a.names[d], fmt.Sprintf([...]string{"site%d.example.org", "%02d", "Browser%d", "System%d", "device%d"}[d], i))
		}
	}
	return a
}

func (a *audience) click(l *link.Link, at int64) click.Click {
	name := func(d click.Dimension) string { return a.names[d][a.ranks[d].Uint64()] }
	return click.Click{
		Route: &l.Route, At: at, Visitor: click.VisitorHash(a.random.Uint32()),
		Referrer: name(click.Referrers), Country: name(click.Countries),
		Browser: name(click.Browsers), System: name(click.Systems), Device: name(click.Devices),
	}
}

// fillMonth spreads clicks evenly over 30 days and over the links, through the
// real sealing, recording, folding and summarizing. It returns the query for
// those days, which begins and ends at noon.
func fillMonth(b *testing.B, s *sqldb.DB, a *audience, links []*link.Link, total int64) Query {
	b.Helper()
	const seconds = monthHours * click.HourSeconds
	from := now.Truncate(time.Hour).Add(-seconds * time.Second)
	var clicks []click.Click
	for i := range total {
		clicks = append(clicks, a.click(links[i%int64(len(links))], from.Unix()+i*seconds/total))
		if len(clicks) == 100_000 || i == total-1 {
			dbtest.Record(b, s, clicks)
			dbtest.RollUpAll(b, s)
			clicks = clicks[:0]
		}
	}
	dbtest.SummarizeAll(b, s, now)
	return Query{From: from.Format(time.RFC3339), To: from.Add(seconds * time.Second).Format(time.RFC3339)}
}

// contender is a query, and the clicks that it must find.
type contender struct {
	name   string
	clicks int64
	read   func() (*Report, error)
}

// compare lets the contenders take turns, and reports the best time of each,
// which other work on the machine disturbs least, and its ratio to the first.
func compare(b *testing.B, contenders []contender) {
	b.Helper()
	times := make([][]float64, len(contenders))
	for b.Loop() {
		for i, c := range contenders {
			begun := time.Now()
			report, err := c.read()
			times[i] = append(times[i], time.Since(begun).Seconds()*1000)
			if err != nil {
				b.Fatal(err)
			}
			if report.Clicks != c.clicks {
				b.Fatalf("%s: %d clicks; want %d", c.name, report.Clicks, c.clicks)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, c := range contenders {
		b.ReportMetric(slices.Min(times[i]), "ms@"+c.name)
		if i > 0 {
			b.ReportMetric(slices.Min(times[i])/slices.Min(times[0]), "ratio@"+c.name)
		}
	}
}

func onEachEngine(b *testing.B, run func(b *testing.B, open func(testing.TB) *sqldb.DB)) {
	b.Helper()
	b.Run("sqlite", func(b *testing.B) { run(b, dbtest.Open) })
	b.Run("postgres", func(b *testing.B) {
		run(b, func(tb testing.TB) *sqldb.DB {
			return dbtest.OpenPostgres(tb, sqldb.Postgres{URL: servers.Postgres(tb)})
		})
	})
}

// The two links have the same hours and the same audience. With a wide one,
// each hour of the busy link also has far more names than one of the quiet link.
func BenchmarkLinkByClicks(b *testing.B) {
	onEachEngine(b, func(b *testing.B, open func(testing.TB) *sqldb.DB) {
		for _, size := range []struct{ referrers, countries int }{{10, 10}, {100, 50}} {
			b.Run(fmt.Sprintf("referrers=%d,countries=%d", size.referrers, size.countries), func(b *testing.B) {
				s := open(b)
				var contenders []contender
				for _, clicks := range []int64{10_000, 10_000_000} {
					l := dbtest.NewLink(link.Alias, fmt.Sprint(clicks))
					month := fillMonth(b, s, newAudience(size.referrers, size.countries), []*link.Link{l}, clicks)
					contenders = append(contenders, contender{l.Code, clicks, func() (*Report, error) {
						return newService(s).OfLink(b.Context(), operator(), l, month)
					}})
				}
				compare(b, contenders)
			})
		}
	})
}

// Each installation has the same number of clicks, and each link has some.
func BenchmarkOverviewByLinks(b *testing.B) {
	const clicks = 100_000
	onEachEngine(b, func(b *testing.B, open func(testing.TB) *sqldb.DB) {
		var contenders []contender
		for _, count := range []int{100, 1000, 10_000, 100_000} {
			s := open(b)
			links, drafts := make([]*link.Link, count), make([]*sqldb.LinkInsert, count)
			for i := range links {
				links[i] = dbtest.NewLink(link.Generated, fmt.Sprintf("%07d", i))
				drafts[i] = &sqldb.LinkInsert{Link: links[i]}
			}
			for some := range slices.Chunk(drafts, 1000) {
				check(b, s.Links.Create(b.Context(), some))
			}
			month := fillMonth(b, s, newAudience(10, 10), links, clicks)
			contenders = append(contenders, contender{fmt.Sprint(count), clicks, func() (*Report, error) {
				return newService(s).Overview(b.Context(), operator(), "", month)
			}})
		}
		compare(b, contenders)
	})
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

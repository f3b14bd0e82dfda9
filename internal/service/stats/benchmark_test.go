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

// zipfNames draws names from a fixed list, with a Zipf distribution.
type zipfNames struct {
	names []string
	ranks *rand.Zipf
}

func newZipfNames(random *rand.Rand, format string, count int) zipfNames {
	z := zipfNames{ranks: rand.NewZipf(random, 1.1, 1, uint64(count-1))}
	for i := range count {
		z.names = append(z.names, fmt.Sprintf(format, i))
	}
	return z
}

func (z zipfNames) next() string { return z.names[z.ranks.Uint64()] }

// clickGenerator makes random clicks by people. Two generators with the same parameters make the same clicks.
type clickGenerator struct {
	random                                           *rand.Rand
	referrers, countries, browsers, systems, devices zipfNames
}

func newClickGenerator(referrers, countries int) *clickGenerator {
	random := rand.New(rand.NewPCG(1, 2))
	return &clickGenerator{
		random:    random,
		referrers: newZipfNames(random, "site%d.example.org", referrers),
		countries: newZipfNames(random, "%02d", countries),
		browsers:  newZipfNames(random, "Browser%d", 6),
		systems:   newZipfNames(random, "System%d", 5),
		devices:   newZipfNames(random, "device%d", 3),
	}
}

func (g *clickGenerator) next(l *link.Link, at int64) click.Click {
	return click.Click{
		Route:    &l.Route,
		At:       at,
		Visitor:  click.VisitorHash(g.random.Uint32()),
		Referrer: g.referrers.next(),
		Country:  g.countries.next(),
		Browser:  g.browsers.next(),
		System:   g.systems.next(),
		Device:   g.devices.next(),
	}
}

// recordMonth spreads a number of clicks evenly over 30 days and over the links. They are batched, recorded, rolled
// up and summarized by the same code as in a server. It returns the query for those days, which begins and ends at
// noon.
func recordMonth(b *testing.B, db *sqldb.DB, generator *clickGenerator, links []*link.Link, total int64) Query {
	b.Helper()
	const (
		monthSeconds    = 30 * 24 * click.HourSeconds
		clicksPerRollUp = 100_000
	)
	to := testNow.Truncate(time.Hour)
	from := to.Add(-monthSeconds * time.Second)
	var clicks []click.Click
	for i := range total {
		clicks = append(clicks, generator.next(links[i%int64(len(links))], from.Unix()+i*monthSeconds/total))
		if len(clicks) == clicksPerRollUp || i == total-1 {
			dbtest.Record(b, db, clicks)
			dbtest.RollUpAll(b, db)
			clicks = clicks[:0]
		}
	}
	dbtest.BuildAllDailyRollups(b, db, testNow)
	return queryBetween(from, to)
}

// timedReport is one of the reports whose costs a benchmark compares.
type timedReport struct {
	name       string
	wantClicks int64
	read       func() (*Report, error)
}

// compareTimes reads the reports in turn. For each it reports the shortest time, which other load on the machine
// affects least, and the ratio of that to the shortest time of the first.
func compareTimes(b *testing.B, reports []timedReport) {
	b.Helper()
	milliseconds := make([][]float64, len(reports))
	for b.Loop() {
		for i, timed := range reports {
			start := time.Now()
			report, err := timed.read()
			milliseconds[i] = append(milliseconds[i], time.Since(start).Seconds()*1000)
			check(b, err)
			if report.Clicks != timed.wantClicks {
				b.Fatalf("%s: got %d clicks; want %d", timed.name, report.Clicks, timed.wantClicks)
			}
		}
	}

	b.ReportMetric(0, "ns/op") // This hides the time of a whole round, which means nothing.
	baseline := slices.Min(milliseconds[0])
	for i, timed := range reports {
		shortest := slices.Min(milliseconds[i])
		b.ReportMetric(shortest, "ms@"+timed.name)
		if i > 0 {
			b.ReportMetric(shortest/baseline, "ratio@"+timed.name)
		}
	}
}

// onEachEngine runs a benchmark on SQLite and on PostgreSQL. Each call of open returns a new database.
func onEachEngine(b *testing.B, run func(b *testing.B, open func(testing.TB) *sqldb.DB)) {
	b.Helper()
	b.Run("sqlite", func(b *testing.B) { run(b, dbtest.Open) })
	b.Run("postgres", func(b *testing.B) {
		run(b, func(tb testing.TB) *sqldb.DB {
			return dbtest.OpenPostgres(tb, sqldb.Postgres{URL: servers.Postgres(tb)})
		})
	})
}

// BenchmarkLinkByClicks compares the reports of a quiet link and a busy one, whose clicks cover the same hours and
// have the same distribution. With many referrers and countries, each hour of the busy link also has far more names.
func BenchmarkLinkByClicks(b *testing.B) {
	onEachEngine(b, func(b *testing.B, open func(testing.TB) *sqldb.DB) {
		for _, size := range []struct{ referrers, countries int }{{10, 10}, {100, 50}} {
			b.Run(fmt.Sprintf("referrers=%d,countries=%d", size.referrers, size.countries), func(b *testing.B) {
				db := open(b)
				var reports []timedReport
				for _, clicks := range []int64{10_000, 10_000_000} {
					l := dbtest.NewLink(link.Alias, fmt.Sprint(clicks))
					generator := newClickGenerator(size.referrers, size.countries)
					month := recordMonth(b, db, generator, []*link.Link{l}, clicks)
					read := func() (*Report, error) { return newService(db).OfLink(b.Context(), operator(), l, month) }
					reports = append(reports, timedReport{name: l.Code, wantClicks: clicks, read: read})
				}
				compareTimes(b, reports)
			})
		}
	})
}

// BenchmarkOverviewByLinks compares the overviews of installations that have the same number of clicks, spread over
// different numbers of links. Every link has at least one click.
func BenchmarkOverviewByLinks(b *testing.B) {
	const clicks = 100_000
	onEachEngine(b, func(b *testing.B, open func(testing.TB) *sqldb.DB) {
		var reports []timedReport
		for _, linkCount := range []int{100, 1000, 10_000, 100_000} {
			db := open(b)
			month := recordMonth(b, db, newClickGenerator(10, 10), createLinks(b, db, linkCount), clicks)
			read := func() (*Report, error) { return newService(db).Overview(b.Context(), operator(), "", month) }
			reports = append(reports, timedReport{name: fmt.Sprint(linkCount), wantClicks: clicks, read: read})
		}
		compareTimes(b, reports)
	})
}

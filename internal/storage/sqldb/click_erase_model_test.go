package sqldb_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// statsOf returns a subject's statistics, other than visitors, as counts by what they count.
func statsOf(t *testing.T, db *sqldb.DB, subject click.Subject) map[string]int64 {
	t.Helper()
	var sum click.Aggregate
	check(t, db.Rollups.Aggregates(t.Context(), subject, 0, math.MaxInt32, sum.Add))
	stats := map[string]int64{}
	for _, q := range sum.Quarters {
		stats[fmt.Sprint("clicks at ", q.Start)] = q.Clicks
		if q.Bots > 0 {
			stats[fmt.Sprint("bots at ", q.Start)] = q.Bots
		}
	}
	for _, d := range []click.Dimension{click.Referrers, click.UTMSources, click.BotNames} {
		for c := range sum.Counts(d) {
			stats[fmt.Sprint("dimension ", d, " ", c.Name)] = c.Clicks
		}
	}
	for _, l := range sum.Links() {
		stats[fmt.Sprint("at least on link ", l.ID)] = l.Min
		stats[fmt.Sprint("at most on link ", l.ID)] = l.Max
	}
	return stats
}

// naiveStats counts what statsOf must return if the database has the given clicks.
func naiveStats(clicks []click.Click, subject click.Subject) map[string]int64 {
	stats := map[string]int64{}
	for _, c := range clicks {
		if !slices.Contains(subjectsOf(&link.Link{Route: *c.Route}), subject) {
			continue
		}
		quarter := click.Floor(c.At, click.QuarterSeconds)
		stats[fmt.Sprint("clicks at ", quarter)]++
		if c.Bot != "" {
			stats[fmt.Sprint("bots at ", quarter)]++
			stats[fmt.Sprint("dimension ", click.BotNames, " ", c.Bot)]++
		} else {
			stats[fmt.Sprint("dimension ", click.Referrers, " ", c.Referrer)]++
			stats[fmt.Sprint("dimension ", click.UTMSources, " ", c.UTM.Source)]++
		}
		if _, isLink := subject.Link(); !isLink {
			stats[fmt.Sprint("at least on link ", c.Route.ID)]++
			stats[fmt.Sprint("at most on link ", c.Route.ID)]++
		}
	}
	return stats
}

func wantStats(t *testing.T, db *sqldb.DB, clicks []click.Click, subjects ...click.Subject) {
	t.Helper()
	for _, subject := range subjects {
		if got, want := statsOf(t, db, subject), naiveStats(clicks, subject); !maps.Equal(got, want) {
			t.Fatalf("subject %d has\n%v\nwant\n%v", subject, got, want)
		}
	}
}

// linkTotals are the fields of a link that its clicks set. The times are Unix seconds, or 0.
type linkTotals struct{ clicks, bots, first, last int64 }

func totalsOf(t *testing.T, db *sqldb.DB, l *link.Link) linkTotals {
	t.Helper()
	got, err := db.Links.FindByID(t.Context(), l.ID)
	check(t, err)
	return linkTotals{got.Clicks, got.Bots, max(got.FirstClickedAt.Unix(), 0), max(got.LastClickedAt.Unix(), 0)}
}

func wantTotals(t *testing.T, db *sqldb.DB, l *link.Link, want linkTotals) {
	t.Helper()
	if got := totalsOf(t, db, l); got != want {
		t.Fatalf("%s has the totals %+v; want %+v", l.Code, got, want)
	}
}

func naiveTotals(clicks []click.Click, l *link.Link) linkTotals {
	var totals linkTotals
	for _, c := range clicks {
		if c.Route.ID != l.ID {
			continue
		}
		totals.clicks++
		if c.Bot != "" {
			totals.bots++
		} else {
			totals.first = min(cmp.Or(totals.first, c.At), c.At)
			totals.last = max(totals.last, c.At)
		}
	}
	return totals
}

// singleClicksOf returns how many single clicks a link has.
func singleClicksOf(t *testing.T, db *sqldb.DB, l *link.Link) int64 {
	t.Helper()
	var clicks int64
	selection := click.Selection{To: math.MaxInt32, Owners: auth.AllOwners(), Links: []int64{l.ID}}
	check(t, eventlog.NewBuiltIn(db).Export(t.Context(), selection, func(page []*click.Event) error {
		clicks += int64(len(page))
		return nil
	}))
	return clicks
}

// finishErasures does what the rollup worker does. It may be called from any goroutine.
func finishErasures(t *testing.T, db *sqldb.DB) {
	t.Helper()
	for {
		more, err := db.Rollups.SubtractErased(t.Context())
		if err != nil {
			t.Error(err)
		}
		if err != nil || !more {
			return
		}
	}
}

func withoutLink(clicks []click.Click, l *link.Link) []click.Click {
	return slices.DeleteFunc(slices.Clone(clicks), func(c click.Click) bool { return c.Route.ID == l.ID })
}

// randomClicks returns clicks in some hours of three days from noon. The long referrers make those days worth daily
// rollups.
func randomClicks(random *rand.Rand, links []*link.Link) []click.Click {
	clicks := make([]click.Click, 1+random.IntN(80))
	for i := range clicks {
		hour := 9 * random.Int64N(6)
		clicks[i] = click.Click{
			Route:    &links[random.IntN(len(links))].Route,
			At:       noon.Unix() + hour*click.HourSeconds + random.Int64N(click.HourSeconds),
			Referrer: fmt.Sprintf("%0200d", random.IntN(12)),
			UTM:      click.UTM{Source: []string{"", "", "", "poster"}[random.IntN(4)]},
			Bot:      []string{"", "", "", "curl", "Slack"}[random.IntN(5)],
		}
	}
	return clicks
}

// recordSomeInHalves records clicks, and splits some of their batches as Kafka's limit on size would.
func recordSomeInHalves(t *testing.T, db *sqldb.DB, random *rand.Rand, clicks []click.Click) {
	t.Helper()
	for batches := dbtest.Batches(t, time.Now(), clicks); len(batches) > 0; batches = batches[1:] {
		if halves, ok := batches[0].Split(); ok && random.IntN(3) == 0 {
			batches = append(batches, halves[1], halves[0])
		} else {
			record(t, db, batches[0])
		}
	}
}

func TestClicksRollUpsAndErasuresAgreeWithANaiveModel(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		bea := addUser(t, db, "bea", auth.RoleMember)
		var links []*link.Link
		for i, owner := range []auth.Account{ana, ana, bea, {}} {
			links = append(links, dbtest.Create(t, db, owned(owner, link.Alias, fmt.Sprint("link", i))))
		}

		random := rand.New(rand.NewPCG(1, 2))
		var (
			model    []click.Click
			isQueued bool // whether the overviews may still count erased clicks
		)
		for range 100 {
			l := links[random.IntN(len(links))]
			switch random.IntN(10) {
			case 0:
				dbtest.RollUpAll(t, db)
				dbtest.BuildAllDailyRollups(t, db, noon.AddDate(0, 0, 7))
			case 1:
				dbtest.CompactClickLog(t, db)
			case 2:
				check(t, db.Links.EraseClicks(t.Context(), audit.Server(), l))
				model = withoutLink(model, l)
			case 3:
				check(t, db.EraseClicksAndCrash(t.Context(), l))
				model = withoutLink(model, l)
				isQueued = true
			case 4, 5:
				concurrently(2, func(int) { finishErasures(t, db) })
				isQueued = false
			default:
				clicks := randomClicks(random, links)
				recordSomeInHalves(t, db, random, clicks)
				model = append(model, clicks...)
			}

			for _, l := range links {
				want := naiveTotals(model, l)
				wantTotals(t, db, l, want)
				wantStats(t, db, model, click.OfLink(l.ID))
				if got := singleClicksOf(t, db, l); got != want.clicks {
					t.Fatalf("%s has %d single clicks; want %d", l.Code, got, want.clicks)
				}
			}
			if !isQueued {
				wantStats(t, db, model, click.OfOwner(ana.ID), click.OfOwner(bea.ID), click.Everything)
			}
		}
	})
}

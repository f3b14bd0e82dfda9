package stats

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// world feeds a store with random clicks, and keeps them to count them naively.
type world struct {
	t      *testing.T
	store  *sqldb.DB
	random *rand.Rand
	marker *click.VisitorHasher
	links  []*link.Link
	first  time.Time // the clicks fall in the worldSpan after it

	delayed, delivered []parcel
	counted            []visit
}

const worldSpan = 9 * 24 * time.Hour

// visit is a click, and who really made it.
type visit struct {
	click.Click
	person int
}

type parcel struct {
	batches []*click.Batch
	visits  []visit
}

func TestReportsMatchANaiveCount(t *testing.T) {
	// Each span holds a change of clocks in some of the zones, and the start of a month.
	for seed, first := range []string{"2027-03-27T00:00:00Z", "2027-10-30T00:00:00Z"} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
				w := newWorld(t, s, uint64(seed), first)
				for range 40 {
					w.step()
					w.checkRandomQuery()
				}
				for len(w.delayed) > 0 {
					w.deliver()
				}
				dbtest.RollUpAll(t, s)
				dbtest.SummarizeAll(t, s, w.first.Add(worldSpan))
				for range 30 {
					w.checkRandomQuery()
				}
			})
		})
	}
}

func newWorld(t *testing.T, s *sqldb.DB, seed uint64, first string) *world {
	w := &world{t: t, store: s, random: rand.New(rand.NewPCG(seed, 4))}
	var err error
	w.first, err = time.Parse(time.RFC3339, first)
	check(t, err)
	w.marker, err = click.NewVisitorHasher([]byte("a key of 16 byte"))
	check(t, err)
	for i, id := range []int64{1, 2, 64, 1 << 40} { // the first two share a shard
		w.links = append(w.links, &link.Link{Route: link.Route{ID: id, Owner: int64(i % 3), Code: fmt.Sprint(id)}})
	}
	return w
}

func pick[T any](w *world, values ...T) T { return values[w.random.IntN(len(values))] }

func (w *world) someTime() time.Time {
	return w.first.Add(time.Duration(w.random.Int64N(int64(worldSpan/time.Second))) * time.Second)
}

func (w *world) step() {
	switch w.seal(); w.random.IntN(8) {
	case 0:
		dbtest.RollUpAll(w.t, w.store)
	case 1, 2:
		_, err := w.store.Rollups.RollUp(w.t.Context(), pick(w, click.Everything, click.OfOwner(1), click.OfLink(1)).Shard())
		check(w.t, err)
	case 3:
		dbtest.SummarizeAll(w.t, w.store, w.someTime())
	case 4, 5:
		dbtest.SummarizeAll(w.t, w.store, w.first.Add(worldSpan))
	}
	for len(w.delayed) > 0 && w.random.IntN(2) == 0 {
		w.deliver()
	}
}

// seal makes a few scattered clicks, or a burst that overflows the lists of
// names and of visitors.
func (w *world) seal() {
	var p parcel
	var clicks []click.Click
	count, around, spread := 1+w.random.IntN(40), w.first, worldSpan
	if w.random.IntN(5) == 0 {
		count, around, spread = 3000, w.someTime(), pick(w, time.Minute, 3*time.Hour)
	}
	for range count {
		person := w.random.IntN(20_000)
		c := click.Click{
			Route: &pick(w, w.links...).Route, At: around.Unix() + w.random.Int64N(int64(spread/time.Second)),
			Bot:      pick(w, "", "", "", "", "curl", "Googlebot"),
			Visitor:  w.marker.Hash(netip.AddrFrom4([4]byte{10, 0, byte(person >> 8), byte(person)}), "an agent"),
			Referrer: pick(w, "", "a.example", fmt.Sprintf("%d.example", w.random.IntN(500))), Country: pick(w, "", "ES", "NP"),
			Browser: pick(w, "", "Chrome", "Safari"), System: pick(w, "", "iOS", "Linux"), Device: pick(w, "", "mobile", "tablet"),
		}
		clicks, p.visits = append(clicks, c), append(p.visits, visit{c, person})
	}
	p.batches = dbtest.Batches(w.t, now, clicks)
	w.delayed = append(w.delayed, p)
}

// deliver records any one of the delayed parcels, and repeats an earlier one.
func (w *world) deliver() {
	i := w.random.IntN(len(w.delayed))
	p := w.delayed[i]
	w.delayed, w.delivered, w.counted = slices.Delete(w.delayed, i, i+1), append(w.delivered, p), append(w.counted, p.visits...)
	_, err := w.store.Clicks.Record(w.t.Context(), slices.Concat(p.batches, pick(w, w.delivered...).batches))
	check(w.t, err)
}

func (w *world) checkRandomQuery() {
	from := w.someTime().Add(-worldSpan / 3).Truncate(pick(w, quarter, time.Hour, 24*time.Hour))
	to := from.Add(24*time.Hour + w.someTime().Sub(w.first)).Truncate(pick(w, quarter, 24*time.Hour))
	q := Query{
		From: from.Format(time.RFC3339), To: to.Format(time.RFC3339), Interval: pick(w, "hour", "hour", "day", "day", "week", "month"),
		Zone: pick(w, "UTC", "Europe/Madrid", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Chatham"),
	}
	subject := pick(w, click.Everything, click.OfOwner(1), click.OfLink(pick(w, w.links...).ID))
	report, _, err := newService(w.store).read(w.t.Context(), subject, q)
	check(w.t, err)
	fail := func(format string, args ...any) {
		w.t.Helper()
		w.t.Fatalf("subject %d, %+v: %s", subject, q, fmt.Sprintf(format, args...))
	}

	visits := w.between(subject, from, to)
	checkSeries(report, q, visits, fail)
	wide := w.between(subject, from.Truncate(time.Hour), to.Add(time.Hour-1).Truncate(time.Hour))
	checkBreakdowns(report, visits, len(wide) == len(visits), fail)
	// Where the range cuts no row the two are the same.
	if least, most := distinctPeople(visits), distinctPeople(wide); float64(report.Visitors) < math.Floor(0.95*least) || float64(report.Visitors) > 1.05*most {
		fail("%d visitors; want %v to %v, within 5%%", report.Visitors, least, most)
	}
}

func (w *world) between(subject click.Subject, from, to time.Time) (visits []visit) {
	for _, v := range w.counted {
		ours := subject == click.Everything || subject == click.OfLink(v.Route.ID) || subject == click.OfOwner(v.Route.Owner)
		if ours && from.Unix() <= v.At && v.At < to.Unix() {
			visits = append(visits, v)
		}
	}
	return visits
}

func distinctPeople(visits []visit) float64 {
	people := map[int]bool{}
	for _, v := range visits {
		if v.Bot == "" {
			people[v.person] = true
		}
	}
	return float64(len(people))
}

// label names the bucket of t by the wall clock alone.
func label(t time.Time, q Query) string {
	switch q.Interval {
	case "month":
		return t.Format("2006-01")
	case "week":
		return fmt.Sprint(t.ISOWeek())
	case "day":
		return t.Format(time.DateOnly)
	}
	for t.Minute() != 0 { // twice where the clocks changed within the hour
		t = t.Add(-time.Duration(t.Minute()) * time.Minute)
	}
	return t.Truncate(time.Minute).Format(time.RFC3339)
}

func checkSeries(report *Report, q Query, visits []visit, fail func(string, ...any)) {
	type counts struct{ clicks, bots int64 }
	zone, _ := time.LoadLocation(q.Zone)
	got, want, total := map[string]counts{}, map[string]counts{}, counts{}
	for t := report.From; t.Before(report.To); t = t.Add(quarter) {
		want[label(t.In(zone), q)] = counts{}
	}
	for _, v := range visits {
		name, bot := label(time.Unix(v.At, 0).In(zone), q), int64(min(1, len(v.Bot)))
		want[name], total = counts{want[name].clicks + 1, want[name].bots + bot}, counts{total.clicks + 1, total.bots + bot}
	}
	for _, b := range report.Series {
		got[label(b.Start, q)] = counts{b.Clicks, b.Bots}
	}
	if !maps.Equal(got, want) || len(got) != len(report.Series) || total != (counts{report.Clicks, report.Bots}) {
		fail("%d clicks and %d bots in %v; want %v in %v", report.Clicks, report.Bots, got, total, want)
	}
}

// checkBreakdowns expects exact sums, and no count that is too high. Unless the
// range cuts a row, only the many referrers may lose any clicks to Other.
func checkBreakdowns(report *Report, visits []visit, uncut bool, fail func(string, ...any)) {
	for d, got := range [][]click.Count{report.Referrers, report.Countries, report.Browsers, report.Systems, report.Devices, report.BotNames} {
		d := click.Dimension(d)
		want, rest := map[string]int64{}, int64(0)
		for _, v := range visits {
			if (v.Bot != "") == (d == click.BotNames) {
				want[[...]string{v.Referrer, v.Country, v.Browser, v.System, v.Device, v.Bot}[d]]++
				rest++
			}
		}
		unnamed := Unknown
		if d == click.Referrers {
			unnamed = Direct
		}
		want[unnamed] = want[""]
		for _, c := range got {
			rest -= c.Clicks
			mayLose := !uncut || d == click.Referrers
			if c.Clicks < 1 || c.Name != Other && c.Clicks > want[c.Name] || !mayLose && c.Clicks != want[c.Name] {
				fail("dimension %d has %+v; want %d", d, c, want[c.Name])
			}
		}
		if rest != 0 || len(got) > click.MaxNames+1 {
			fail("dimension %d has %d names, and misses its sum by %d", d, len(got), rest)
		}
	}
}

package stats

import (
	"cmp"
	"errors"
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

// TestReportsMatchANaiveCount records random clicks late, out of order and more than once, and rolls them up at
// random moments. After each step, the report for a random query must agree with a count of the single clicks.
func TestReportsMatchANaiveCount(t *testing.T) {
	steps := 40
	finalQueries := 30
	if testing.Short() {
		steps = 12
		finalQueries = 10
	}
	// The days after each of these include the start of a month, and a clock change in some of the queries' zones.
	starts := []time.Time{
		time.Date(2027, 3, 27, 0, 0, 0, 0, time.UTC),
		time.Date(2027, 10, 30, 0, 0, 0, 0, time.UTC),
	}
	for seed, start := range starts {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
				s := newSimulation(t, db, uint64(seed), start)
				for range steps {
					s.step()
					s.checkRandomQuery()
				}
				for len(s.pending) > 0 {
					s.deliver()
				}
				dbtest.RollUpAll(t, db)
				dbtest.BuildAllDailyRollups(t, db, start.Add(simulatedSpan))
				for range finalQueries {
					s.checkRandomQuery()
				}
			})
		})
	}
}

// simulatedSpan is the length of time over which a simulation spreads its clicks.
const simulatedSpan = 9 * 24 * time.Hour

// simulation records random clicks in a database, and keeps them so that they can be counted naively.
type simulation struct {
	t      *testing.T
	db     *sqldb.DB
	random *rand.Rand
	hasher *click.VisitorHasher
	links  []*link.Link
	start  time.Time

	pending   []delivery // generated, but not yet in the database
	delivered []delivery
}

// visit is a click, with the true identity of the person who made it.
type visit struct {
	click.Click
	person int
}

// delivery is a group of visits that are recorded together, with the batches that encode them.
type delivery struct {
	visits  []visit
	batches []*click.Batch
}

func newSimulation(t *testing.T, db *sqldb.DB, seed uint64, start time.Time) *simulation {
	t.Helper()
	hasher, err := click.NewVisitorHasher([]byte("a key of 16 byte"))
	check(t, err)
	s := &simulation{t: t, db: db, random: rand.New(rand.NewPCG(seed, 4)), hasher: hasher, start: start}
	for i, id := range []int64{1, 2, 64, 1 << 40} { // The first two links share a shard.
		s.links = append(s.links, &link.Link{Route: link.Route{ID: id, Owner: int64(i % 3), Code: fmt.Sprint(id)}})
	}
	return s
}

// pick returns one of the values at random.
func pick[T any](s *simulation, values ...T) T { return values[s.random.IntN(len(values))] }

// randomDuration returns a whole number of seconds that is less than limit.
func (s *simulation) randomDuration(limit time.Duration) time.Duration {
	return time.Duration(s.random.Int64N(int64(limit/time.Second))) * time.Second
}

func (s *simulation) randomTime() time.Time { return s.start.Add(s.randomDuration(simulatedSpan)) }

// step generates clicks, may run one of the background jobs, and then records some of the pending clicks.
func (s *simulation) step() {
	s.generateClicks()
	switch s.random.IntN(8) {
	case 0:
		dbtest.RollUpAll(s.t, s.db)
	case 1, 2:
		subject := pick(s, click.Everything, click.OfOwner(1), click.OfLink(1))
		_, err := s.db.Rollups.RollUp(s.t.Context(), subject.Shard())
		check(s.t, err)
	case 3:
		dbtest.BuildAllDailyRollups(s.t, s.db, s.randomTime())
	case 4, 5:
		dbtest.BuildAllDailyRollups(s.t, s.db, s.start.Add(simulatedSpan))
	}
	for len(s.pending) > 0 && s.random.IntN(2) == 0 {
		s.deliver()
	}
}

// generateClicks adds a pending delivery. It has either a few scattered clicks, or a burst with more names and
// visitors than an aggregate can list.
func (s *simulation) generateClicks() {
	count := 1 + s.random.IntN(40)
	earliest := s.start
	spread := simulatedSpan
	if s.random.IntN(5) == 0 {
		count = 3000
		earliest = s.randomTime()
		spread = pick(s, time.Minute, 3*time.Hour)
	}

	var visits []visit
	var clicks []click.Click
	for range count {
		v := s.randomVisit(earliest, spread)
		visits = append(visits, v)
		clicks = append(clicks, v.Click)
	}
	s.pending = append(s.pending, delivery{visits: visits, batches: dbtest.Batches(s.t, testNow, clicks)})
}

func (s *simulation) randomVisit(earliest time.Time, spread time.Duration) visit {
	person := s.random.IntN(20_000)
	address := netip.AddrFrom4([4]byte{10, 0, byte(person >> 8), byte(person)})
	c := click.Click{
		Route:    &pick(s, s.links...).Route,
		At:       earliest.Add(s.randomDuration(spread)).Unix(),
		Bot:      pick(s, "", "", "", "", "curl", "Googlebot"),
		Visitor:  s.hasher.Hash(address, "an agent"),
		Referrer: pick(s, "", "a.example", fmt.Sprintf("%d.example", s.random.IntN(500))),
		Country:  pick(s, "", "ES", "NP"),
		Browser:  pick(s, "", "Chrome", "Safari"),
		System:   pick(s, "", "iOS", "Linux"),
		Device:   pick(s, "", "mobile", "tablet"),
	}
	return visit{Click: c, person: person}
}

// deliver records a random one of the pending deliveries, along with a duplicate that must not be counted again.
func (s *simulation) deliver() {
	i := s.random.IntN(len(s.pending))
	next := s.pending[i]
	s.pending = slices.Delete(s.pending, i, i+1)
	s.delivered = append(s.delivered, next)

	duplicate := pick(s, s.delivered...)
	_, err := s.db.Clicks.Record(s.t.Context(), slices.Concat(next.batches, duplicate.batches))
	check(s.t, err)
}

func (s *simulation) checkRandomQuery() {
	const day = 24 * time.Hour
	from := s.randomTime().Add(-simulatedSpan / 3).Truncate(pick(s, quarterHour, time.Hour, day))
	to := from.Add(day + s.randomDuration(simulatedSpan)).Truncate(pick(s, quarterHour, day))
	q := queryBetween(from, to)
	q.Interval = pick(s, "hour", "hour", "day", "day", "week", "month")
	q.Zone = pick(s,
		"UTC", "Europe/Madrid", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Chatham")
	subject := pick(s, click.Everything, click.OfOwner(1), click.OfLink(pick(s, s.links...).ID))

	report, _, err := newService(s.db).readReport(s.t.Context(), subject, q)
	check(s.t, err)

	// Names and visitors are stored by the hour. They are approximate if the range splits an hour that has clicks
	// outside the range.
	visits := s.visitsBetween(subject, from, to)
	wholeHours := s.visitsBetween(subject, from.Truncate(time.Hour), to.Add(time.Hour-1).Truncate(time.Hour))
	splitsAnHour := len(wholeHours) != len(visits)

	err = errors.Join(
		verifySeries(report, q, visits),
		verifyBreakdowns(report, visits, splitsAnHour),
		verifyVisitors(report, countPeople(visits), countPeople(wholeHours)),
	)
	if err != nil {
		s.t.Fatalf("subject %d, %+v: %v", subject, q, err)
	}
}

// visitsBetween returns the recorded visits of a subject in a range.
func (s *simulation) visitsBetween(subject click.Subject, from, to time.Time) []visit {
	var visits []visit
	for _, d := range s.delivered {
		for _, v := range d.visits {
			isOfSubject := subject == click.Everything ||
				subject == click.OfLink(v.Route.ID) ||
				subject == click.OfOwner(v.Route.Owner)
			if isOfSubject && from.Unix() <= v.At && v.At < to.Unix() {
				visits = append(visits, v)
			}
		}
	}
	return visits
}

func countPeople(visits []visit) int {
	people := map[int]bool{}
	for _, v := range visits {
		if v.Bot == "" {
			people[v.person] = true
		}
	}
	return len(people)
}

// verifyVisitors requires the estimate of visitors to be between two true counts, give or take 5%.
func verifyVisitors(report *Report, lowest, highest int) error {
	got := float64(report.Visitors)
	if got < math.Floor(0.95*float64(lowest)) || got > 1.05*float64(highest) {
		return fmt.Errorf("got %d visitors; want %d to %d, within 5%%", report.Visitors, lowest, highest)
	}
	return nil
}

// bucketLabel identifies the bucket that contains t by its local time alone, independently of the code under test.
func bucketLabel(t time.Time, interval string) string {
	switch interval {
	case "month":
		return t.Format("2006-01")
	case "week":
		return fmt.Sprint(t.ISOWeek())
	case "day":
		return t.Format(time.DateOnly)
	}
	for t.Minute() != 0 { // This takes two rounds if the clocks changed within the hour.
		t = t.Add(-time.Duration(t.Minute()) * time.Minute)
	}
	return t.Truncate(time.Minute).Format(time.RFC3339)
}

type clickCounts struct{ clicks, bots int64 }

func (c clickCounts) plus(v visit) clickCounts {
	c.clicks++
	if v.Bot != "" {
		c.bots++
	}
	return c
}

// verifySeries requires exact totals, and exactly one bucket with exact counts for each interval in the range.
func verifySeries(report *Report, q Query, visits []visit) error {
	zone, err := time.LoadLocation(q.Zone)
	if err != nil {
		return err
	}
	want := map[string]clickCounts{}
	for t := report.From; t.Before(report.To); t = t.Add(quarterHour) {
		want[bucketLabel(t.In(zone), q.Interval)] = clickCounts{}
	}
	var wantTotal clickCounts
	for _, v := range visits {
		label := bucketLabel(time.Unix(v.At, 0).In(zone), q.Interval)
		want[label] = want[label].plus(v)
		wantTotal = wantTotal.plus(v)
	}

	got := map[string]clickCounts{}
	for _, bucket := range report.Series {
		got[bucketLabel(bucket.Start, q.Interval)] = clickCounts{clicks: bucket.Clicks, bots: bucket.Bots}
	}
	gotTotal := clickCounts{clicks: report.Clicks, bots: report.Bots}
	if !maps.Equal(got, want) || len(got) != len(report.Series) || gotTotal != wantTotal {
		return fmt.Errorf("got %+v in the series %v; want %+v in %v", gotTotal, got, wantTotal, want)
	}
	return nil
}

// verifyBreakdowns checks the breakdown of each dimension. Clicks may move to Other only if the range splits an hour,
// or among the referrers, of which there are more than a breakdown lists.
func verifyBreakdowns(report *Report, visits []visit, splitsAnHour bool) error {
	for dimension, got := range map[click.Dimension][]click.Count{
		click.Referrers: report.Referrers,
		click.Countries: report.Countries,
		click.Browsers:  report.Browsers,
		click.Systems:   report.Systems,
		click.Devices:   report.Devices,
		click.BotNames:  report.BotNames,
	} {
		mustBeExact := !splitsAnHour && dimension != click.Referrers
		if err := verifyBreakdown(got, countByName(visits, dimension), mustBeExact); err != nil {
			return fmt.Errorf("dimension %d: %w", dimension, err)
		}
	}
	return nil
}

// verifyBreakdown requires the exact sum, and no count that is too high.
func verifyBreakdown(got []click.Count, want map[string]int64, mustBeExact bool) error {
	var missing int64
	for _, clicks := range want {
		missing += clicks
	}
	for _, c := range got {
		missing -= c.Clicks
		isTooHigh := c.Name != Other && c.Clicks > want[c.Name]
		if c.Clicks < 1 || isTooHigh || (mustBeExact && c.Clicks != want[c.Name]) {
			return fmt.Errorf("got %+v; want %d clicks", c, want[c.Name])
		}
	}
	if missing != 0 || len(got) > click.MaxNames+1 {
		return fmt.Errorf("got %d names, whose sum lacks %d clicks", len(got), missing)
	}
	return nil
}

// countByName returns the true breakdown of a dimension. BotNames counts only bots, and the others only people.
func countByName(visits []visit, dimension click.Dimension) map[string]int64 {
	counts := map[string]int64{}
	for _, v := range visits {
		isBot := v.Bot != ""
		if isBot != (dimension == click.BotNames) {
			continue
		}
		names := [...]string{
			click.Referrers: cmp.Or(v.Referrer, Direct),
			click.Countries: v.Country,
			click.Browsers:  v.Browser,
			click.Systems:   v.System,
			click.Devices:   v.Device,
			click.BotNames:  v.Bot,
		}
		counts[cmp.Or(names[dimension], Unknown)]++
	}
	return counts
}

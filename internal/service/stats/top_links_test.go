package stats

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// clickLog records clicks in a database, and keeps them so that a test can count them one by one.
type clickLog struct {
	t      *testing.T
	db     *sqldb.DB
	clicks []click.Click
}

// record stores one batch, with a click for each item of links.
func (c *clickLog) record(at time.Time, links []*link.Link) {
	c.t.Helper()
	var batch []click.Click
	for _, l := range links {
		batch = append(batch, click.Click{Route: &l.Route, At: at.Unix()})
	}
	dbtest.Record(c.t, c.db, batch)
	c.clicks = append(c.clicks, batch...)
}

// wantExactTopTen compares the top links in the overview of a range with a count of the single clicks.
func (c *clickLog) wantExactTopTen(from, to time.Time) {
	c.t.Helper()
	clicksByLink := map[int64]int64{}
	for _, recorded := range c.clicks {
		if from.Unix() <= recorded.At && recorded.At < to.Unix() {
			clicksByLink[recorded.Route.ID]++
		}
	}
	want := slices.SortedFunc(maps.Values(clicksByLink), func(a, b int64) int { return cmp.Compare(b, a) })
	want = want[:min(len(want), 10)]

	report, err := newService(c.db).Overview(c.t.Context(), operator(), "", queryBetween(from, to))
	check(c.t, err)
	var got []int64
	for _, l := range report.Links {
		got = append(got, l.InRange)
		if l.InRange != clicksByLink[l.ID] {
			c.t.Errorf("%s has %d clicks; want %d", l.Code, l.InRange, clicksByLink[l.ID])
		}
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("from %v to %v, the top links have %d clicks; want %d", from, to, got, want)
	}
}

// In each batch the slow link gets fewer clicks than any of the other links has, but it has the most in the end.
func TestLinkThatGainsSlowlyReachesTheTop(t *testing.T) {
	hour := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		links := createLinks(t, db, 121)
		slowLink := links[:1]
		otherLinks := links[1:]

		log := &clickLog{t: t, db: db}
		log.record(hour, slices.Repeat(otherLinks, 15))
		for minute := range time.Duration(5) {
			dbtest.RollUpAll(t, db)
			log.record(hour.Add(minute*time.Minute), slices.Repeat(slowLink, 8))
		}
		dbtest.RollUpAll(t, db)
		log.wantExactTopTen(hour, hour.Add(time.Hour))
	})
}

// Each batch has more links than an aggregate lists. The steady links get the most clicks in all, but are the least
// clicked ones in three batches out of four.
func TestTopLinksAreExactAmongMoreLinksThanAnAggregateLists(t *testing.T) {
	const (
		steadyCount   = 12
		linksPerBatch = click.MaxLinks + 100
	)
	db := dbtest.Open(t)
	links := createLinks(t, db, 3*click.MaxLinks)
	steadyLinks := links[:steadyCount]
	otherLinks := links[steadyCount:]

	day := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	nextDay := day.Add(24 * time.Hour)
	random := rand.New(rand.NewPCG(1, 2))
	log := &clickLog{t: t, db: db}
	for batch := range time.Duration(16) {
		first := random.IntN(len(otherLinks) - linksPerBatch)
		clicked := slices.Repeat(otherLinks[first:first+linksPerBatch], 2)
		for i, l := range steadyLinks {
			clicks := 1
			if batch%4 == 3 {
				clicks = 30 + i
			}
			clicked = append(clicked, slices.Repeat([]*link.Link{l}, clicks)...)
		}
		log.record(day.Add(batch*quarterHour), clicked)
		if random.IntN(4) == 0 {
			dbtest.RollUpAll(t, db)
		}
	}

	log.wantExactTopTen(day, nextDay)
	dbtest.RollUpAll(t, db)
	log.wantExactTopTen(day.Add(2*quarterHour), day.Add(13*quarterHour))
	dbtest.BuildAllDailyRollups(t, db, nextDay)
	log.wantExactTopTen(day, nextDay)
}

func TestOverviewThatScansTheLogRecountsNoLink(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	links := createLinks(t, db, 3000) // A rollup lists fewer, so their tags take a scan.
	_, err := db.Links.Update(t.Context(), audit.Server(), link.DefaultDomain, links[0].Code, func(l *link.Link) error {
		l.Tags = []string{"spring"}
		return nil
	})
	check(t, err)
	log := &clickLog{t: t, db: db}
	for batch := range slices.Chunk(links, 1500) {
		log.record(testNow.Add(-2*time.Hour), batch)
		dbtest.RollUpAll(t, db)
	}

	// A recount would fail on the link's own rollups.
	dbtest.Exec(t, path, `UPDATE tallies SET tally = x'FF' WHERE subject > 0`)
	log.wantExactTopTen(testNow.Add(-24*time.Hour), testNow)
}

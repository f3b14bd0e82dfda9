package stats

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// campaign is links of one installation, and every click that they got.
type campaign struct {
	t      *testing.T
	store  *sqldb.DB
	links  []*link.Link
	clicks []click.Click
}

func newCampaign(t *testing.T, s *sqldb.DB, links int) *campaign {
	c := &campaign{t: t, store: s}
	var drafts []*sqldb.LinkInsert
	for i := range links {
		c.links = append(c.links, dbtest.NewLink(link.Generated, fmt.Sprint("code", i)))
		drafts = append(drafts, &sqldb.LinkInsert{Link: c.links[i]})
	}
	check(t, s.Links.Create(t.Context(), drafts))
	return c
}

// record stores one batch, with a click for each of the given indexes of links.
func (c *campaign) record(at time.Time, indexes ...int) {
	var clicks []click.Click
	for _, i := range indexes {
		clicks = append(clicks, click.Click{Route: &c.links[i].Route, At: at.Unix()})
	}
	dbtest.Record(c.t, c.store, clicks)
	c.clicks = append(c.clicks, clicks...)
}

// wantTrueTopTen compares the overview of a range with a count of single clicks.
func (c *campaign) wantTrueTopTen(from, to time.Time) {
	c.t.Helper()
	counts := map[int64]int64{}
	for _, one := range c.clicks {
		if from.Unix() <= one.At && one.At < to.Unix() {
			counts[one.Route.ID]++
		}
	}
	want := slices.SortedFunc(maps.Values(counts), func(a, b int64) int { return cmp.Compare(b, a) })
	report, err := newService(c.store).Overview(c.t.Context(), operator(), "", Query{From: from.Format(time.RFC3339), To: to.Format(time.RFC3339)})
	check(c.t, err)
	var got []int64
	for _, l := range report.Links {
		got = append(got, l.InRange)
		if l.InRange != counts[l.ID] {
			c.t.Errorf("%s has %d clicks; want %d", l.Code, l.InRange, counts[l.ID])
		}
	}
	if want = want[:min(len(want), 10)]; !slices.Equal(got, want) {
		c.t.Errorf("from %v to %v, the top links have %d clicks; want %d", from, to, got, want)
	}
}

func numbers(from, to int) (all []int) {
	for i := from; i < to; i++ {
		all = append(all, i)
	}
	return all
}

func TestLinkThatGainsSlowlyReachesTheTop(t *testing.T) {
	hour := time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		c := newCampaign(t, s, 121)
		c.record(hour, slices.Repeat(numbers(1, 121), 15)...)
		for minute := range time.Duration(5) {
			dbtest.RollUpAll(t, s)
			c.record(hour.Add(minute*time.Minute), slices.Repeat([]int{0}, 8)...)
		}
		dbtest.RollUpAll(t, s)
		c.wantTrueTopTen(hour, hour.Add(time.Hour))
	})
}

// Each batch has more links than a tally lists. The ten that gain the most in
// all are among the least clicked of most batches.
func TestTopLinksAreTrueAmongMoreLinksThanATallyLists(t *testing.T) {
	const steady, links = 12, 3 * click.MaxLinks
	day := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	s, random := dbtest.Open(t), rand.New(rand.NewPCG(1, 2))
	c := newCampaign(t, s, links)
	for batch := range time.Duration(16) {
		first := steady + random.IntN(links-steady-click.MaxLinks-100)
		clicks := slices.Repeat(numbers(first, first+click.MaxLinks+100), 2)
		for i := range steady {
			clicks = append(clicks, slices.Repeat([]int{i}, []int{1, 1, 1, 30 + i}[batch%4])...)
		}
		c.record(day.Add(batch*quarter), clicks...)
		if random.IntN(4) == 0 {
			dbtest.RollUpAll(t, s)
		}
	}
	c.wantTrueTopTen(day, day.Add(24*time.Hour))
	dbtest.RollUpAll(t, s)
	c.wantTrueTopTen(day.Add(2*quarter), day.Add(13*quarter))
	dbtest.SummarizeAll(t, s, day.Add(24*time.Hour))
	c.wantTrueTopTen(day, day.Add(24*time.Hour))
}

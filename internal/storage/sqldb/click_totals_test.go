package sqldb_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestTotalsKeepTheTimesOfManyLinksInOneBatch(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		rng := rand.New(rand.NewPCG(1, 2))
		links := createManyLinks(t, db)
		var clicks []click.Click
		want := map[int64]click.Span{}
		for _, l := range links {
			route := &l.Route
			clicks = append(clicks, click.Click{Route: route, At: noon.Unix() - 1000, Bot: "curl"})
			if rng.IntN(4) > 0 {
				first := noon.Unix() + rng.Int64N(140)
				last := first + rng.Int64N(70)
				clicks = append(clicks, click.Click{Route: route, At: last}, click.Click{Route: route, At: first})
				want[route.ID] = click.Span{First: first, Last: last}
			}
		}
		dbtest.Record(t, db, clicks)

		for _, created := range links {
			l, err := db.Links.FindByID(t.Context(), created.ID)
			check(t, err)
			var got click.Span
			wantClicks := int64(1)
			if !l.FirstClickedAt.IsZero() {
				got = click.Span{First: l.FirstClickedAt.Unix(), Last: l.LastClickedAt.Unix()}
				wantClicks = 3
			}
			if got != want[l.ID] || l.Clicks != wantClicks || l.Bots != 1 {
				t.Fatalf("%s has %d clicks, %d by bots, and people in %v; want %v",
					l.Code, l.Clicks, l.Bots, got, want[l.ID])
			}
		}
	})
}

func TestTotalsAreExactWhileABusyServerQueuesThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	raw := openRaw(t, "sqlite", path)
	db.SetBusy(true)
	links := createManyLinks(t, db)
	rng := rand.New(rand.NewPCG(1, 2))

	want := map[int64]link.Link{}
	wantTotals := func(got *link.Link) {
		t.Helper()
		w := want[got.ID]
		if got.Clicks != w.Clicks || got.Bots != w.Bots ||
			!got.FirstClickedAt.Equal(w.FirstClickedAt) || !got.LastClickedAt.Equal(w.LastClickedAt) {
			t.Fatalf("the link is %+v; want the totals of %+v", got, w)
		}
	}
	for second := range 40 {
		at := noon.Add(time.Duration(second) * time.Second)
		var clicks []click.Click
		for range 600 {
			l := links[rng.IntN(len(links))]
			c := click.Click{Route: &l.Route, At: at.Unix()}
			w := want[l.ID]
			w.Clicks++
			if rng.IntN(3) == 0 {
				c.Bot = "curl"
				w.Bots++
			} else {
				w.FirstClickedAt = cmp.Or(w.FirstClickedAt, at)
				w.LastClickedAt = at
			}
			want[l.ID] = w
			clicks = append(clicks, c)
		}
		dbtest.Record(t, db, clicks)

		if second%10 == 5 {
			check(t, db.Links.EraseClicks(t.Context(), audit.Server(), links[second]))
			delete(want, links[second].ID)
		}
		for _, l := range links[second : second+5] {
			found, err := db.Links.FindByID(t.Context(), l.ID)
			check(t, err)
			wantTotals(found)
		}
	}
	longest, err := strconv.Atoi(raw.rows(`SELECT COUNT(*) FROM queued_totals GROUP BY shard ORDER BY 1 DESC`)[0])
	if err != nil || longest >= 16 {
		t.Errorf("a shard has %d queued rows (%v)", longest, err)
	}

	// A list by clicks goes by the stored totals, and must still have each link once.
	seen := map[int64]bool{}
	query := sqldb.LinkQuery{LinkFilter: sqldb.LinkFilter{Owners: auth.AllOwners()}, ByClicks: true, Limit: 7}
	for {
		page, err := db.Links.List(t.Context(), query)
		check(t, err)
		if len(page) == 0 {
			break
		}
		for _, l := range page {
			if seen[l.ID] {
				t.Fatalf("%s is listed twice", l.Code)
			}
			seen[l.ID] = true
		}
		query.After = query.PositionOf(page[len(page)-1])
	}
	if len(seen) != len(links) {
		t.Errorf("%d links are listed; want %d", len(seen), len(links))
	}

	db.SetBusy(false)
	for more := true; more; {
		more, err = db.Clicks.AddQueuedTotals(t.Context())
		check(t, err)
	}
	if rows := raw.rows(`SELECT shard FROM queued_totals`); len(rows) > 0 {
		t.Errorf("an idle server leaves %d rows queued", len(rows))
	}
	for _, l := range links {
		found, err := db.Links.FindByID(t.Context(), l.ID)
		check(t, err)
		wantTotals(found)
	}
}

func createManyLinks(t *testing.T, db *sqldb.DB) []*link.Link {
	t.Helper()
	var (
		links   []*link.Link
		inserts []*sqldb.LinkInsert
	)
	for i := range 300 {
		links = append(links, dbtest.NewLink(link.Generated, fmt.Sprintf("%07d", i)))
		inserts = append(inserts, &sqldb.LinkInsert{Link: links[i]})
	}
	check(t, db.Links.Create(t.Context(), inserts))
	return links
}

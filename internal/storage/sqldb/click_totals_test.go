package sqldb_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestTotalsKeepTheTimesOfManyLinksInOneBatch(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		rng := rand.New(rand.NewPCG(1, 2))
		var (
			inserts []*sqldb.LinkInsert
			clicks  []click.Click
		)
		for i := range 300 {
			inserts = append(inserts, &sqldb.LinkInsert{Link: dbtest.NewLink(link.Generated, fmt.Sprintf("%07d", i))})
		}
		check(t, db.Links.Create(t.Context(), inserts))

		want := map[int64]click.Span{}
		for _, insert := range inserts {
			route := &insert.Link.Route
			clicks = append(clicks, click.Click{Route: route, At: noon.Unix() - 1000, Bot: "curl"})
			if rng.IntN(4) > 0 {
				first := noon.Unix() + rng.Int64N(140)
				last := first + rng.Int64N(70)
				clicks = append(clicks, click.Click{Route: route, At: last}, click.Click{Route: route, At: first})
				want[route.ID] = click.Span{First: first, Last: last}
			}
		}
		dbtest.Record(t, db, clicks)

		for _, insert := range inserts {
			l, err := db.Links.FindByID(t.Context(), insert.Link.ID)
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

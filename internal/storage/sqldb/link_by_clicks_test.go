package sqldb_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// rankedLinks is a database of links whose IDs are spread over many zones, and a model of their totals.
type rankedLinks struct {
	t      *testing.T
	db     *sqldb.DB
	random *rand.Rand

	links                []*link.Link
	mainOwner, rareOwner int64
}

func newRankedLinks(t *testing.T, db *sqldb.DB, count int) *rankedLinks {
	t.Helper()
	owners := []auth.Account{addUser(t, db, "main", auth.RoleMember), addUser(t, db, "rare", auth.RoleMember)}
	r := &rankedLinks{t: t, db: db, random: rand.New(rand.NewPCG(20, 28))}
	r.mainOwner = owners[0].ID
	r.rareOwner = owners[1].ID

	var inserts []*sqldb.LinkInsert
	id := int64(1 << 40)
	for i := range count {
		l := owned(owners[r.random.IntN(10)/9], link.Generated, fmt.Sprint("c", i))
		id += 1 + r.random.Int64N(20)
		l.ID = id
		l.CreatedAt = noon.Add(time.Duration(r.random.IntN(100)) * time.Millisecond)
		l.Tags = []string{fmt.Sprint("t", r.random.IntN(5)/4)}
		l.Disabled = r.random.IntN(8) == 0
		inserts = append(inserts, &sqldb.LinkInsert{Link: l})
		r.links = append(r.links, l)
	}
	check(t, db.Links.Create(t.Context(), inserts))
	return r
}

// click records clicks() clicks on each link.
func (r *rankedLinks) click(clicks func() int) {
	var all []click.Click
	for _, l := range r.links {
		for range clicks() {
			all = append(all, click.Click{Route: &l.Route, At: noon.Unix()})
			l.Clicks++
		}
	}
	dbtest.Record(r.t, r.db, all)
}

// replaceTotals gives each link clicks() imported clicks, and no others.
func (r *rankedLinks) replaceTotals(clicks func() int) {
	var rows []string
	for _, l := range r.links {
		l.Clicks = int64(clicks())
		rows = append(rows, fmt.Sprintf("(%d, %d, %[2]d)", l.ID, l.Clicks))
	}
	check(r.t, r.db.Exec(r.t.Context(), `DELETE FROM link_totals`))
	check(r.t, r.db.Exec(r.t.Context(),
		`INSERT INTO link_totals (link_id, clicks, imported) VALUES `+strings.Join(rows, ", ")))
}

// zipf returns a total whose chance of being at least n is about 1/(3n).
func (r *rankedLinks) zipf() int { return int(1 / (3*r.random.Float64() + 0.005)) }

// sorted returns the links that a query selects, in the order of the whole list.
func (r *rankedLinks) sorted(q query) []*link.Link {
	links := slices.DeleteFunc(slices.Clone(r.links), func(l *link.Link) bool {
		return !q.Owners.Includes(l.Owner) || (q.Status == link.StatusDisabled && !l.Disabled) ||
			(len(q.WithTags.Names) > 0 && l.Tags[0] != q.WithTags.Names[0]) || l.CreatedAt.Before(q.CreatedFrom)
	})
	slices.SortFunc(links, func(a, b *link.Link) int {
		if a.Clicks == 0 && b.Clicks == 0 {
			return cmp.Or(b.CreatedAt.Compare(a.CreatedAt), cmp.Compare(b.ID, a.ID))
		}
		return cmp.Or(cmp.Compare(b.Clicks, a.Clicks), cmp.Compare(b.ID, a.ID))
	})
	return links
}

func codesAndClicks(links []*link.Link) string {
	var words []string
	for _, l := range links {
		words = append(words, fmt.Sprint(l.Code, ":", l.Clicks))
	}
	return strings.Join(words, " ")
}

// wantExact compares pages with a plain sort: the first, and those on both sides of some links. One of these is near
// the top, one is near the end of the clicked links, and one is anywhere.
func (r *rankedLinks) wantExact(when string) {
	r.t.Helper()
	wantPage := func(q query, want []*link.Link) {
		r.t.Helper()
		want = want[:min(len(want), q.Limit)]
		got, err := r.db.Links.List(r.t.Context(), q.LinkQuery)
		check(r.t, err)
		if codesAndClicks(got) != codesAndClicks(want) {
			r.t.Fatalf("%s, %+v after %v lists\n%s\nwant\n%s",
				when, q, q.After, codesAndClicks(got), codesAndClicks(want))
		}
	}
	recent := ownedBy(r.mainOwner)
	recent.CreatedFrom = noon.Add(20 * time.Millisecond)
	for _, q := range []query{
		everybody(), ownedBy(r.mainOwner), ownedBy(r.rareOwner), everybody().tag("t0"), recent,
		everybody().status(link.StatusDisabled),
	} {
		q = q.byClicks().limit(1 + r.random.IntN(6))
		all := r.sorted(q)
		wantPage(q, all)

		clicked := slices.IndexFunc(all, func(l *link.Link) bool { return l.Clicks == 0 })
		for _, at := range []int{r.random.IntN(12), clicked - 3 + r.random.IntN(6), r.random.IntN(len(all))} {
			at = min(max(at, 0), len(all)-1)
			q.After = q.PositionOf(all[at])
			wantPage(q, all[at+1:])
			before := slices.Clone(all[:at])
			slices.Reverse(before)
			wantPage(q.reverse(), before)
		}
	}

	request := paging.OffsetRequest{By: paging.ByClicks, Descending: true, Offset: r.random.IntN(4), Limit: 4}
	want := r.sorted(ownedBy(r.mainOwner))[request.Offset:][:request.Limit]
	page, err := r.db.Links.ListByOffset(r.t.Context(), ownedBy(r.mainOwner).LinkFilter, request)
	check(r.t, err)
	if want[len(want)-1].Clicks > 0 && codesAndClicks(page.Items) != codesAndClicks(want) {
		r.t.Fatalf("%s, %+v lists %s; want %s", when, request, codesAndClicks(page.Items), codesAndClicks(want))
	}
}

// wantNoScan checks that the first page of all links, and that of the main owner, need no slot for scans.
func (r *rankedLinks) wantNoScan(when string) {
	r.t.Helper()
	defer r.db.TakeScanSlots()()
	ctx, cancel := context.WithTimeout(r.t.Context(), 10*time.Second)
	defer cancel()
	for _, q := range []query{everybody(), ownedBy(r.mainOwner)} {
		if _, err := r.db.Links.List(ctx, q.byClicks().limit(5).LinkQuery); err != nil {
			r.t.Fatalf("%s, %+v ends with %v", when, q, err)
		}
	}
}

func TestOrderByClicksEqualsAPlainSort(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		r := newRankedLinks(t, db, 900)
		once := func() int { return 1 }
		for _, step := range []struct {
			name   string
			change func()
		}{
			{"without clicks", func() {}},
			{"with few clicks", func() { r.click(func() int { return r.random.IntN(300) / 299 }) }},
			{"with all clicked", func() { r.click(once) }},
			{"with Zipf's clicks", func() { r.click(r.zipf) }},
			{"after erasing and deleting", func() {
				top := r.sorted(everybody())
				for i := range 4 {
					check(t, db.Links.EraseClicks(t.Context(), audit.Server(), top[2*i]))
					top[2*i].Clicks = 0
					deleteLink(t, db, top[2*i+1].Code)
					r.links = slices.DeleteFunc(r.links, func(l *link.Link) bool { return l == top[2*i+1] })
					if i == 1 {
						pruneAll(t, db.Rollups.PruneDeletedLinks, time.Now().Add(time.Minute))
					}
				}
			}},
			{"with equal imports", func() { r.replaceTotals(func() int { return 1000 }) }},
			{"with clicks on them all", func() { r.click(once) }},
			{"with uniform imports", func() { r.replaceTotals(func() int { return r.random.IntN(50) }) }},
		} {
			step.change()
			r.wantExact(step.name)
			r.wantNoScan(step.name)
		}
	})
}

// looseZones is a FROM clause with the bounds that exceed every total of their zone.
const looseZones = `click_zones z WHERE NOT EXISTS (
	SELECT 1 FROM link_totals WHERE link_id / 64 = z.zone_id AND clicks >= z.bound)`

// unboundedTotals is a FROM clause with the totals that exceed every bound of their zone.
const unboundedTotals = `link_totals t WHERE NOT EXISTS (
	SELECT 1 FROM click_zones WHERE zone_id = t.link_id / 64 AND bound >= t.clicks)`

func wantRowCount(t *testing.T, db *sqldb.DB, from string, want int64) {
	t.Helper()
	if got, err := db.Count(t.Context(), from); err != nil || got != want {
		t.Errorf("%d rows (%v) in %s; want %d", got, err, from, want)
	}
}

func TestBoundHasSlackForClicksAndFallsWhenTheyAreErased(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := addLinkWithOwner(t, db)
		for _, step := range []struct{ clicks, bound int }{{159, 159}, {1, 170}, {10, 170}, {1, 181}} {
			record(t, db, batchOf(t, l, noon, step.clicks))
			wantRowCount(t, db, fmt.Sprint(`click_zones WHERE bound = `, step.bound), 1)
			wantRowCount(t, db, `click_zones`, 1)
		}
		check(t, db.Exec(t.Context(), `INSERT INTO link_totals (link_id, clicks) VALUES ($1, 7)`, l.ID^1))
		check(t, db.Links.EraseClicks(t.Context(), audit.Server(), l))
		wantRowCount(t, db, looseZones, 0)
		wantRowCount(t, db, unboundedTotals, 0)
	})
}

func TestOrderByClicksIsExactWhileAnUpgradeFillsTheZones(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		r := newRankedLinks(t, db, 800)
		r.click(r.zipf)
		check(t, db.Exec(t.Context(), `DELETE FROM click_zones`))
		check(t, db.Exec(t.Context(), `INSERT INTO settings (name, value) VALUES ('click_zones_after', '0')`))
		// These totals take the backfill more than one step.
		check(t, db.Exec(t.Context(), `
			WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 9900)
			INSERT INTO link_totals (link_id, clicks) SELECT n, 0 FROM numbers`))

		for more := true; more; {
			r.click(func() int { return r.random.IntN(20) / 19 })
			r.wantExact("during the backfill")
			var err error
			more, err = db.Clicks.BackfillClickZones(t.Context())
			check(t, err)
		}
		r.wantNoScan("after the backfill")
		wantRowCount(t, db, unboundedTotals+` AND clicks > 0`, 0)
	})
}

func TestOpenTransactionsOnAZoneNeitherBlockNorLoseItsBound(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	const insert = `INSERT INTO link_totals (link_id, clicks) VALUES `
	for _, test := range []struct{ open, meanwhile string }{
		{insert + `(65, 200)`, insert + `(66, 150)`},
		{insert + `(65, 150)`, insert + `(66, 200)`},
		{insert + `(65, 90)`, `DELETE FROM link_totals WHERE link_id = 64`},
		{`DELETE FROM link_totals WHERE link_id = 64`, insert + `(65, 90)`},
		{`SELECT FROM click_zones FOR UPDATE`, insert + `(65, 200)`},
	} {
		check(t, db.Exec(t.Context(), `TRUNCATE link_totals, click_zones`))
		check(t, db.Exec(t.Context(), insert+`(64, 100)`))
		other := dbtest.Hold(t, url, test.open)
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
		check(t, db.Exec(ctx, test.meanwhile))
		cancel()
		wantRowCount(t, db, unboundedTotals, 0)
		other.Commit()
		wantRowCount(t, db, unboundedTotals, 0)
	}
}

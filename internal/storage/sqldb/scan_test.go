package sqldb_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// manyLinks is a dataset with more links than a scan reads without a slot. All have the same time of creation, as
// those of an import do.
type manyLinks struct {
	links     []*link.Link // newest first
	mainOwner int64        // has nearly all
	rareOwner int64        // has the oldest few
}

func addManyLinks(t *testing.T, db *sqldb.DB) manyLinks {
	t.Helper()
	mainOwner := addUser(t, db, "main", auth.RoleMember)
	rareOwner := addUser(t, db, "rare", auth.RoleMember)
	data := manyLinks{mainOwner: mainOwner.ID, rareOwner: rareOwner.ID}
	var (
		inserts []*sqldb.LinkInsert
		batches []*click.Batch
	)
	for i := range 3 * sqldb.FirstChunkSize {
		l := owned(mainOwner, link.Generated, fmt.Sprint("c", i))
		if i < 30 {
			l.Owner = rareOwner.ID
		}
		l.CreatedAt = noon
		l.Tags = []string{"all", fmt.Sprint("t", i%3)}
		l.Disabled = i%41 == 0
		if i%50 == 7 {
			l.Title = "needle"
		}
		if i%2 == 0 {
			l.Clicks = int64(1 + i*7%5)
			batches = append(batches, batchOf(t, l, noon, int(l.Clicks)))
		}
		inserts = append(inserts, &sqldb.LinkInsert{Link: l})
		data.links = append(data.links, l)
	}
	check(t, db.Links.Create(t.Context(), inserts))
	record(t, db, batches...)
	slices.Reverse(data.links)
	return data
}

// selected returns the codes that a query must list, worked out link by link.
func (data manyLinks) selected(q query) (codes []string) {
	links := slices.Clone(data.links)
	if q.ByClicks {
		slices.SortStableFunc(links, func(a, b *link.Link) int { return cmp.Compare(b.Clicks, a.Clicks) })
	}
	if q.Reverse {
		slices.Reverse(links)
	}
	for _, l := range links {
		hasTag := len(q.WithTags.Names) == 0 || slices.Contains(l.Tags, q.WithTags.Names[0])
		hasStatus := q.Status == "" || l.Disabled == (q.Status == link.StatusDisabled)
		hasWord := len(q.Search) == 0 || strings.Contains(l.Title, q.Search[0].Text)
		if q.Owners.Includes(l.Owner) && hasTag && hasStatus && hasWord {
			codes = append(codes, l.Code)
		}
	}
	return codes
}

func TestScansMissNoLinkBetweenChunks(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		data := addManyLinks(t, db)
		db.SetChunkSize(250)
		deleteLink(t, db, data.links[1].Code)
		data.links = slices.Delete(data.links, 1, 2)

		for _, q := range []query{
			everybody(),
			everybody().search("needle"),
			everybody().status(link.StatusDisabled),
			everybody().status(link.StatusActive),
			everybody().domain(link.DefaultDomain),
			ownedBy(data.rareOwner),
			ownedBy(data.mainOwner).search("needle"),
			everybody().tag("t1"),
			ownedBy(data.mainOwner).tag("all").status(link.StatusDisabled),
		} {
			for _, order := range []struct{ byClicks, reverse bool }{{}, {true, false}, {false, true}, {true, true}} {
				q.ByClicks = order.byClicks
				q.Reverse = order.reverse
				var got []string
				want := data.selected(q)
				q.After = nil
				q.Limit = len(want)/3 + 1
				for len(got) <= len(want) {
					page, err := db.Links.List(t.Context(), q.LinkQuery)
					check(t, err)
					for _, l := range page {
						got = append(got, l.Code)
						q.After = q.PositionOf(l)
					}
					if len(page) < q.Limit {
						break
					}
				}
				if !slices.Equal(got, want) {
					t.Errorf("%+v lists %d links; want %d, or another order", q, len(got), len(want))
				}
			}
		}

		tags, err := db.Tags.List(t.Context(), auth.OwnedBy(data.mainOwner), "", 10)
		check(t, err)
		names, err := db.Tags.Names(t.Context(), auth.OwnedBy(data.mainOwner), "all", 2)
		if err != nil || len(tags) != 4 || !slices.Equal(names, []string{"t0", "t1"}) {
			t.Errorf("the tags are %v, and the two behind the first %q, %v", tags, names, err)
		}
		for _, tag := range tags {
			if want := len(data.selected(ownedBy(data.mainOwner).tag(tag.Name))); tag.Links != int64(want) {
				t.Errorf("%+v; want %d links", tag, want)
			}
		}
	})
}

// wantSeeks checks that each plan seeks to the right place in an index. A SQLite plan must match the pattern seek.
// A PostgreSQL plan comes from a real run, and must have read no more than mostRows in any step.
func wantSeeks(t *testing.T, plans []string, err error, seek string, mostRows int) {
	t.Helper()
	check(t, err)
	for _, plan := range plans {
		bad := regexp.MustCompile(`Seq Scan|SCAN [lgct]\b|AUTOMATIC`).MatchString(plan)
		if !strings.Contains(plan, "actual rows") {
			bad = bad || !regexp.MustCompile(seek).MatchString(plan)
		}
		for _, match := range regexp.MustCompile(`(?:rows=|Filter: )(\d+)`).FindAllStringSubmatch(plan, -1) {
			rows, _ := strconv.Atoi(match[1])
			bad = bad || rows > mostRows
		}
		if bad {
			t.Fatalf("want %s, and %d rows at most, but the plan is\n%s", seek, mostRows, plan)
		}
	}
}

func TestListsReadOnlyTheirOwnRangeOfAnIndex(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		const (
			page          = 5
			byID          = `\(created_at,(rowid|link_id)\)<`
			subquery      = `\nCORRELATED SCALAR SUBQUERY \d\nSEARCH `
			maker         = subquery + `link_makers .*\nSCALAR SUBQUERY \d\nSEARCH settings .*`
			onlySeeks     = `(\nSEARCH.*)*` + subquery + `link_external_ids .*` + maker + subquery + `queued_totals .*$`
			byZone        = `^SCAN z .*\nSEARCH t USING INTEGER PRIMARY KEY \(rowid>\? AND rowid<\?\)`
			byOwnerAndTag = `link_tags_by_owner \(owner_id=\? AND tag=\?`
		)
		data := addManyLinks(t, db)
		db.SetChunkSize(sqldb.FirstChunkSize)
		deep := everybody().PositionOf(data.links[len(data.links)-20])
		inspect := func() {
			for _, test := range []struct {
				q    query
				seek string
			}{
				{everybody().after(deep), `links_by_age \(` + byID},
				{ownedBy(data.rareOwner), `^SEARCH l USING INDEX links_by_owner \(owner_id=\?\)` + onlySeeks},
				{ownedBy(data.mainOwner).after(deep), `links_by_owner \(owner_id=\? AND ` + byID},
				{everybody().domain(7).after(deep), `links_by_domain \(domain_id=\? AND ` + byID},
				{everybody().tag("all"), `^SEARCH g USING PRIMARY KEY \(tag=\?\)` + onlySeeks},
				{everybody().tag("all").after(deep), `PRIMARY KEY \(tag=\? AND ` + byID},
				{ownedBy(data.rareOwner).tag("all").after(deep), byOwnerAndTag + ` AND ` + byID},
				{ownedBy(data.rareOwner).tag("all"), byOwnerAndTag + `\)`},
			} {
				test.q.Limit = page
				plans, err := db.ExplainLinks(t.Context(), test.q.LinkQuery)
				wantSeeks(t, plans, err, test.seek, page)

				test.q.Reverse = true
				plans, err = db.ExplainLinks(t.Context(), test.q.LinkQuery)
				wantSeeks(t, plans, err, strings.ReplaceAll(test.seek, "<", ">"), page)
			}
			plans, err := db.ExplainTagNames(t.Context(), auth.AllOwners())
			wantSeeks(t, plans, err, `PRIMARY KEY \(tag>\?\)`, page)
			plans, err = db.ExplainTagNames(t.Context(), auth.OwnedBy(data.mainOwner))
			wantSeeks(t, plans, err, `link_tags_by_owner \(owner_id=\? AND tag>\?\)`, page)

			// The first statement of a scan has no bound yet. A word of two letters is too short for the search index.
			plans, err = db.ExplainLinks(t.Context(), everybody().search("zz").limit(page).LinkQuery)
			wantSeeks(t, plans[1:], err, `links_by_age \(\(created_at,rowid\)`, sqldb.FirstChunkSize)
			plans, err = db.ExplainLinks(t.Context(), everybody().byClicks().limit(page).LinkQuery)
			wantSeeks(t, plans[1:2], err, `INDEX click_zones_by_bound$`, 2*page+1)
			wantSeeks(t, plans[2:], err, byZone, sqldb.FirstChunkSize)
			plans, err = db.ExplainLinks(t.Context(), ownedBy(data.mainOwner).byClicks().limit(page).LinkQuery)
			wantSeeks(t, plans[3:], err, byZone, sqldb.FirstChunkSize)
			plans, err = db.ExplainLinks(t.Context(), ownedBy(data.mainOwner).byClicks().limit(100).LinkQuery)
			wantSeeks(t, plans[2:], err, `links_by_owner \(owner_id=\? AND \(created_at,rowid\)`, sqldb.FirstChunkSize)

			plans, err = db.ExplainLinks(t.Context(), everybody().search("zz").reverse().limit(page).LinkQuery)
			wantSeeks(t, plans[1:], err, `links_by_age \(\(created_at,rowid\)`, sqldb.FirstChunkSize)
			moreClicked := everybody().byClicks().reverse().after(&sqldb.Position{Rank: 1}).limit(page)
			plans, err = db.ExplainLinks(t.Context(), moreClicked.LinkQuery)
			wantSeeks(t, plans[3:], err, byZone, sqldb.FirstChunkSize)
		}
		inspect()
		if strings.HasSuffix(t.Name(), "sqlite") { // nothing ever gathers statistics there
			return
		}
		check(t, db.Analyze(t.Context()))
		inspect()
	})
}

func TestWaitingScansHoldUpNothingElse(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		data := addManyLinks(t, db)
		long := everybody().search("nowhere").limit(1)
		release := db.TakeScanSlots()
		const scans = 20 // more than any pool has connections
		ended := make(chan error, scans)
		for range scans {
			go func() {
				_, err := db.Links.List(t.Context(), long.LinkQuery)
				ended <- err
			}()
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := db.Links.List(ctx, long.LinkQuery); !errors.Is(err, sqldb.ErrScansBusy) {
			t.Errorf("a scan without a slot ends with %v", err)
		}
		for _, q := range []query{
			everybody(),
			everybody().search("needle"),
			everybody().status(link.StatusActive),
			ownedBy(data.rareOwner).byClicks(),
		} {
			q.Limit = 5
			if page, err := db.Links.List(t.Context(), q.LinkQuery); err != nil || len(page) != q.Limit {
				t.Errorf("%+v lists %d links, %v", q, len(page), err)
			}
		}
		if found, err := db.Links.Route(t.Context(), data.links[0].Key()); err != nil || found.Route == nil {
			t.Errorf("a look-up finds %+v, %v", found, err)
		}
		if len(ended) > 0 {
			t.Errorf("%d scans ran without a slot", len(ended))
		}
		release()
		for range scans {
			check(t, <-ended)
		}
	})
}

func TestScanThatOutlastsItsDeadlineSaysWhatToDo(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		addManyLinks(t, db)
		db.SetChunkSize(1)
		q := everybody().search("nowhere").limit(5)
		// Whatever the machine's speed, some deadline falls between the first chunk and the last.
		for timeout := time.Millisecond; ; timeout += timeout / 2 {
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			_, err := db.Links.List(ctx, q.LinkQuery)
			cancel()
			if errors.Is(err, sqldb.ErrScanTooLong) {
				break
			}
			if errs.KindOf(err) != errs.KindUnavailable {
				t.Fatalf("no deadline cut the scan short; after %v it ends with %v", timeout, err)
			}
		}
		release := db.TakeScanSlots() // would block if the scan had kept its slot
		release()
	})
}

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

// A crowd is more links than a scan reads without a turn. All are of one time, as
// an import's are. One user has nearly all, and the other has the oldest few.
type crowd struct {
	links       []*link.Link // newest first
	major, rare int64
}

func addCrowd(t *testing.T, s *sqldb.DB) crowd {
	t.Helper()
	major, rare := addUser(t, s, "major", auth.RoleMember), addUser(t, s, "rare", auth.RoleMember)
	c := crowd{major: major.ID, rare: rare.ID}
	var (
		drafts  []*sqldb.LinkInsert
		batches []*click.Batch
	)
	for i := range 3 * sqldb.FreeEntries {
		l := owned(major, link.Generated, fmt.Sprint("c", i))
		if i < 30 {
			l.Owner = rare.ID
		}
		l.CreatedAt, l.Tags, l.Disabled = noon, []string{"all", fmt.Sprint("t", i%3)}, i%41 == 0
		if i%50 == 7 {
			l.Title = "needle"
		}
		if i%2 == 0 {
			l.Clicks = int64(1 + i*7%5)
			batches = append(batches, batchOf(t, l, noon, int(l.Clicks)))
		}
		drafts, c.links = append(drafts, &sqldb.LinkInsert{Link: l}), append(c.links, l)
	}
	check(t, s.Links.Create(t.Context(), drafts))
	record(t, s, batches...)
	slices.Reverse(c.links)
	return c
}

// selected is what Links must list, worked out link by link.
func (c crowd) selected(q query) (codes []string) {
	links := slices.Clone(c.links)
	if q.ByClicks {
		slices.SortStableFunc(links, func(a, b *link.Link) int { return cmp.Compare(b.Clicks, a.Clicks) })
	}
	for _, l := range links {
		hasTag := len(q.WithTags.Names) == 0 || slices.Contains(l.Tags, q.WithTags.Names[0])
		hasStatus := q.Status == "" || l.Disabled == (q.Status == link.StatusDisabled)
		if q.Owners.Includes(l.Owner) && hasTag && hasStatus && strings.Contains(l.Title, q.Search) {
			codes = append(codes, l.Code)
		}
	}
	return codes
}

func TestScansMissNoLinkBetweenStretches(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		c := addCrowd(t, s)
		s.ShortenStrides(250)
		deleteLink(t, s, c.links[1].Code)
		c.links = slices.Delete(c.links, 1, 2)

		for _, q := range []query{
			everybody(),
			everybody().search("needle"),
			everybody().status(link.StatusDisabled),
			everybody().status(link.StatusActive),
			everybody().domain(link.DefaultDomain),
			ownedBy(c.rare),
			ownedBy(c.major).search("needle"),
			everybody().tag("t1"),
			ownedBy(c.major).tag("all").status(link.StatusDisabled),
		} {
			for _, q.ByClicks = range []bool{false, true} {
				var got []string
				want := c.selected(q)
				for q.After, q.Limit = nil, len(want)/3+1; len(got) <= len(want); {
					page, err := s.Links.List(t.Context(), q.LinkQuery)
					check(t, err)
					for _, l := range page {
						got, q.After = append(got, l.Code), q.PositionOf(l)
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

		tags, err := s.Tags.List(t.Context(), c.major, "", 10)
		check(t, err)
		names, err := s.Tags.Names(t.Context(), c.major, "all", 2)
		if err != nil || len(tags) != 4 || !slices.Equal(names, []string{"t0", "t1"}) {
			t.Errorf("the tags are %v, and the two behind the first %q, %v", tags, names, err)
		}
		for _, tag := range tags {
			if want := len(c.selected(ownedBy(c.major).tag(tag.Name))); tag.Links != int64(want) {
				t.Errorf("%+v; want %d links", tag, want)
			}
		}
	})
}

// wantSeeks requires that each plan reads an index from where it should begin.
// SQLite's must name that seek. PostgreSQL's, which ran, must have met few rows.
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
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		const page, byID = 5, `\(created_at,(rowid|link_id)\)<`
		c := addCrowd(t, s)
		s.ShortenStrides(sqldb.FreeEntries)
		deep := everybody().PositionOf(c.links[len(c.links)-20])
		inspect := func() {
			for _, test := range []struct {
				q    query
				seek string
			}{
				{everybody().after(deep), `links_by_age \(` + byID},
				{ownedBy(c.rare), `^SEARCH l USING INDEX links_by_owner \(owner_id=\?\)(\nSEARCH.*)*$`},
				{ownedBy(c.major).after(deep), `links_by_owner \(owner_id=\? AND ` + byID},
				{everybody().domain(int64(7)).after(deep), `links_by_domain \(domain_id=\? AND ` + byID},
				{everybody().tag("all"), `^SEARCH g USING PRIMARY KEY \(tag=\?\)(\nSEARCH.*)*$`},
				{everybody().tag("all").after(deep), `PRIMARY KEY \(tag=\? AND ` + byID},
				{ownedBy(c.rare).tag("all").after(deep), `link_tags_by_owner \(owner_id=\? AND tag=\? AND ` + byID},
				{ownedBy(c.rare).tag("all"), `link_tags_by_owner \(owner_id=\? AND tag=\?\)`},
			} {
				test.q.Limit = page
				plans, err := s.ExplainLinks(t.Context(), test.q.LinkQuery)
				wantSeeks(t, plans, err, test.seek, page)
			}
			plans, err := s.ExplainTagNames(t.Context(), c.major)
			wantSeeks(t, plans, err, `link_tags_by_owner \(owner_id=\? AND tag>\?\)`, page)

			// The first statement of a scan has no bound yet.
			plans, err = s.ExplainLinks(t.Context(), everybody().search("nowhere").limit(page).LinkQuery)
			wantSeeks(t, plans[1:], err, `links_by_age \(\(created_at,rowid\)`, sqldb.FreeEntries)
			plans, err = s.ExplainLinks(t.Context(), everybody().byClicks().limit(page).LinkQuery)
			wantSeeks(t, plans[1:], err, `^SEARCH c USING INTEGER PRIMARY KEY`, sqldb.FreeEntries)
			plans, err = s.ExplainLinks(t.Context(), ownedBy(c.major).byClicks().limit(page).LinkQuery)
			wantSeeks(t, plans[1:], err, `links_by_owner \(owner_id=\? AND \(created_at,rowid\)`, sqldb.FreeEntries)
		}
		inspect()
		if strings.HasSuffix(t.Name(), "sqlite") { // nothing ever gathers statistics there
			return
		}
		check(t, s.Analyze(t.Context()))
		inspect()
	})
}

func TestWaitingScansHoldUpNothingElse(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		c := addCrowd(t, s)
		long := everybody().search("nowhere").limit(5)
		release := s.TakeScanTurns()
		const scans = 20 // more than any pool has connections
		ended := make(chan error, scans)
		for range scans {
			go func() {
				_, err := s.Links.List(t.Context(), long.LinkQuery)
				ended <- err
			}()
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := s.Links.List(ctx, long.LinkQuery); !errors.Is(err, sqldb.ErrScansBusy) {
			t.Errorf("a scan without a turn ends with %v", err)
		}
		for _, q := range []query{
			everybody(),
			everybody().search("needle"),
			everybody().status(link.StatusActive),
			ownedBy(c.rare).byClicks(),
		} {
			q.Limit = 5
			if page, err := s.Links.List(t.Context(), q.LinkQuery); err != nil || len(page) != q.Limit {
				t.Errorf("%+v lists %d links, %v", q, len(page), err)
			}
		}
		if found, err := s.Links.Route(t.Context(), c.links[0].Key()); err != nil || found.Route == nil {
			t.Errorf("a look-up finds %+v, %v", found, err)
		}
		if len(ended) > 0 {
			t.Errorf("%d scans ran without a turn", len(ended))
		}
		release()
		for range scans {
			check(t, <-ended)
		}
	})
}

func TestScanThatOutlastsItsDeadlineSaysWhatToDo(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		addCrowd(t, s)
		s.ShortenStrides(1)
		q := everybody().search("nowhere").limit(5)
		// Whatever the machine's speed, some deadline falls between the first stretch and the last.
		for patience := time.Millisecond; ; patience += patience / 2 {
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			_, err := s.Links.List(ctx, q.LinkQuery)
			cancel()
			if errors.Is(err, sqldb.ErrScanTooLong) {
				break
			}
			if errs.KindOf(err) != errs.KindUnavailable {
				t.Fatalf("no deadline cut the scan short; after %v it ends with %v", patience, err)
			}
		}
		s.TakeScanTurns()() // the scan has given its turn back
	})
}

package sqldb_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// indexAll brings the search index up to date.
func indexAll(t *testing.T, db *sqldb.DB) {
	t.Helper()
	for {
		backlog, err := db.Search.Backlog(t.Context(), 1)
		check(t, err)
		if backlog == (sqldb.SearchBacklog{}) {
			return
		}
		check(t, db.Search.IndexQueued(t.Context()))
		check(t, db.Search.Backfill(t.Context()))
	}
}

// eraseAll erases from the search index the deleted links that have left the queue.
func eraseAll(t *testing.T, db *sqldb.DB) {
	t.Helper()
	for {
		found, err := db.Search.EraseDeleted(t.Context())
		check(t, err)
		if !found {
			return
		}
	}
}

// forgetIndex leaves the database as the migration that adds the search index does.
func forgetIndex(t *testing.T, db *sqldb.DB) {
	t.Helper()
	for _, table := range []string{"search_queue", "search_segments", "search_pages", "search_backfill"} {
		check(t, db.Exec(t.Context(), `DELETE FROM `+table))
	}
	check(t, db.Exec(t.Context(), `INSERT INTO search_backfill SELECT MAX(created_at) + 1, 0 FROM links`))
}

func wantRows(t *testing.T, db *sqldb.DB, from string, want int64) {
	t.Helper()
	got, err := db.Count(t.Context(), from)
	check(t, err)
	if got != want {
		t.Errorf("%s has %d rows; want %d", from, got, want)
	}
}

// addNewerLinks adds so many links that a search must go beyond its first two chunks to find older ones.
func addNewerLinks(t *testing.T, db *sqldb.DB) {
	t.Helper()
	var inserts []*sqldb.LinkInsert
	for i := range 2*sqldb.FirstChunkSize + 1 {
		l := dbtest.NewLink(link.Generated, fmt.Sprint("f", i))
		l.CreatedAt = time.Now().Add(time.Hour)
		inserts = append(inserts, &sqldb.LinkInsert{Link: l})
	}
	check(t, db.Links.Create(t.Context(), inserts))
}

func wantFoundBy(t *testing.T, db *sqldb.DB, text, want string) {
	t.Helper()
	found, err := db.Links.List(t.Context(), everybody().search(text).limit(10).LinkQuery)
	check(t, err)
	if got := joinCodes(found); got != want {
		t.Errorf("%q finds %q; want %q", text, got, want)
	}
}

func joinCodes(links []*link.Link) string {
	var codes []string
	for _, l := range links {
		codes = append(codes, l.Code)
	}
	return strings.Join(codes, " ")
}

func TestSearchFindsLinksAsPeopleWriteThem(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		add := func(kind link.Kind, code string, edit func(*link.Link)) {
			l := dbtest.NewLink(kind, code)
			l.URL = "https://shop.test/"
			edit(l)
			dbtest.Create(t, db, l)
		}
		add(link.Alias, "song", func(l *link.Link) { l.Title = "La Canción del Verano" })
		add(link.Alias, "plain", func(l *link.Link) { l.Tags = []string{"Lodz"} })
		add(link.Alias, "Menú", func(*link.Link) {})
		add(link.Imported, "a b%", func(*link.Link) {})
		add(link.Generated, "XyZ1234", func(*link.Link) {})
		add(link.Alias, "wiki", func(l *link.Link) { l.URL += "%E6%9D%B1%E4%BA%AC/Stra%C3%9Fe" })
		add(link.Alias, "idn", func(l *link.Link) { l.URL = "https://xn--bcher-kva.test/neu" })
		add(link.Alias, "routed", func(l *link.Link) {
			l.SetOptions(link.Options{
				Rules:      []link.Rule{{URL: "https://apps.test/iOS?a=1&b=2"}},
				Split:      []link.Variant{{URL: "https://variant.test/caf%C3%A9", Weight: 1}},
				ExpiredURL: "https://over.test/",
			})
		})
		addNewerLinks(t, db)

		expectAll := func() {
			for text, want := range map[string]string{
				"cancion":                            "song",
				"verano  CANCIÓN la":                 "song",
				"verano shop.test":                   "song",
				"verano invierno":                    "",
				"Łódź":                               "plain",
				"/song":                              "song",
				"/ong":                               "",
				"menu":                               "Menú",
				"https://go.example/Men%C3%BA":       "Menú",
				"go.example/menú":                    "Menú",
				"https://go.example/a%20b%25":        "a b%",
				"http://go.example/XyZ1234?ref=mail": "XyZ1234",
				"https://go.example/son":             "",
				"go.example/men":                     "",
				"go.example/song).":                  "song",
				"https://go.example/Z1234":           "",
				"https://other.example/song":         "",
				"東京":                                 "wiki",
				"strasse":                            "wiki",
				"https://shop.test/%E6%9D%B1":        "wiki",
				"bücher.test/neu":                    "idn",
				"xn--bcher-kva":                      "idn",
				"apps.test/ios?a=1&b=2":              "routed",
				"variant café":                       "routed",
				"over.test":                          "routed",
				"weight":                             "",
			} {
				wantFoundBy(t, db, text, want)
			}
		}
		expectAll()
		indexAll(t, db)
		defer db.TakeScanSlots()()
		expectAll()
	})
}

func TestIndexSparesASearchTheScan(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		dbtest.Create(t, db, dbtest.NewLink(link.Alias, "needle"))
		addNewerLinks(t, db)
		release := db.TakeScanSlots()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := db.Links.List(ctx, everybody().search("needle").limit(1).LinkQuery)
		if !errors.Is(err, sqldb.ErrScansBusy) && !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("without an index or a slot, the search returns %v", err)
		}

		indexAll(t, db)
		wantFoundBy(t, db, "needle", "needle")
		editLink(t, db, "f3", func(l *link.Link) { l.Title = "another needle" })
		wantFoundBy(t, db, "needle", "f3 needle")
		release()
	})
}

func TestLinksOfAnEarlierVersionGetTheirWords(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		l := dbtest.NewLink(link.Alias, "old")
		l.Title = "Canción"
		l.URL += "caf%C3%A9"
		dbtest.Create(t, db, l)
		check(t, db.Exec(t.Context(), `UPDATE links SET words = 'canción'`))
		forgetIndex(t, db)

		wantFoundBy(t, db, "CANCIÓN café", "old")
		indexAll(t, db)
		wantFoundBy(t, db, "cancion cafe", "old")
		wantRows(t, db, `links WHERE version IS NULL OR version = 1`, 1)
	})
}

func TestFormerTextLeavesTheIndex(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		for _, code := range []string{"kept", "gone"} {
			dbtest.Create(t, db, dbtest.NewLink(link.Alias, code))
			indexAll(t, db)
		}
		deleteLink(t, db, "gone")
		indexAll(t, db)
		wantRows(t, db, `search_segments WHERE stale_since IS NOT NULL`, 1)

		check(t, db.Exec(t.Context(), `UPDATE search_segments SET stale_since = stale_since - 1000`))
		isDue, err := db.Search.HasStale(t.Context())
		check(t, err)
		if !isDue {
			t.Error("no segment is due to be rebuilt")
		}
		check(t, db.Search.RebuildStale(t.Context()))
		wantRows(t, db, `search_segments`, 1)
		wantRows(t, db, `search_pages WHERE id / 1048576 NOT IN (SELECT id FROM search_segments)`, 0)
	})
}

func TestDeletedLinkLeavesEverySegmentWithoutARebuild(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		for _, code := range []string{"kept", "gone"} {
			l := dbtest.NewLink(link.Alias, code)
			l.Title = "shared " + code + "-secret"
			dbtest.Create(t, db, l)
		}
		addNewerLinks(t, db)
		indexAll(t, db)
		editLink(t, db, "gone", func(l *link.Link) { l.Title = "shared gone-secret again" })
		indexAll(t, db)
		wantIndexed := func(word string, want int) {
			t.Helper()
			got, err := db.CountIndexed(t.Context(), word)
			if err != nil || got != want {
				t.Errorf("the index lists %d documents for %q (%v); want %d", got, word, err, want)
			}
		}
		wantIndexed("gone-secret", 2)

		deleteLink(t, db, "gone")
		indexAll(t, db)
		eraseAll(t, db)
		wantIndexed("gone-secret", 0)
		wantIndexed("shared", 1)
		wantFoundBy(t, db, "kept-secret", "kept")
		wantRows(t, db, `search_deletions`, 0)
	})
}

// searchModel is a set of links that changes at random, beside a database that should hold the same.
type searchModel struct {
	rng    *rand.Rand
	owners []auth.Account
	links  []*link.Link
}

// title has a word that all links have, one that many have, and one that few have.
func (m *searchModel) title() string {
	return fmt.Sprintf("every kind%d word%03d", m.rng.IntN(12), m.rng.IntN(150))
}

// create adds links with times in no order, as an import does.
func (m *searchModel) create(t *testing.T, db *sqldb.DB, count int) {
	t.Helper()
	var inserts []*sqldb.LinkInsert
	for range count {
		l := owned(m.owners[m.rng.IntN(10)/9], link.Generated, fmt.Sprint("c", m.rng.Int64()))
		l.CreatedAt = noon.Add(time.Duration(m.rng.IntN(300)) * time.Millisecond)
		l.Title = m.title()
		l.Tags = []string{fmt.Sprint("t", m.rng.IntN(10)/9)}
		inserts = append(inserts, &sqldb.LinkInsert{Link: l})
		m.links = append(m.links, l)
	}
	check(t, db.Links.Create(t.Context(), inserts))
}

func (m *searchModel) editAndDelete(t *testing.T, db *sqldb.DB) {
	t.Helper()
	for range 3 {
		edited := m.links[m.rng.IntN(len(m.links))]
		edited.Title = m.title()
		editLink(t, db, edited.Code, func(l *link.Link) { l.Title = edited.Title })
	}
	i := m.rng.IntN(len(m.links))
	deleteLink(t, db, m.links[i].Code)
	m.links = slices.Delete(m.links, i, i+1)
}

// expect compares all pages of a random search, and its count, with the links that have its words.
func (m *searchModel) expect(t *testing.T, db *sqldb.DB) {
	t.Helper()
	words := strings.Fields(m.links[m.rng.IntN(len(m.links))].Title)
	words = [][]string{words, words[2:], {words[1], words[2][:5]}}[m.rng.IntN(3)]
	q := []query{everybody(), ownedBy(m.owners[0].ID), everybody().tag("t0")}[m.rng.IntN(3)]
	q = q.search(strings.Join(words, " "))
	q.Reverse = m.rng.IntN(2) == 0

	want := slices.DeleteFunc(slices.Clone(m.links), func(l *link.Link) bool {
		lacksWord := slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(l.Title, word) })
		return lacksWord || !q.Owners.Includes(l.Owner) || (len(q.WithTags.Names) > 0 && l.Tags[0] != "t0")
	})
	slices.SortFunc(want, func(a, b *link.Link) int { return q.PositionOf(b).Compare(*q.PositionOf(a)) })
	if q.Reverse {
		slices.Reverse(want)
	}

	var got []*link.Link
	for q.Limit = len(want)/2 + 1; len(got) <= len(want); {
		page, err := db.Links.List(t.Context(), q.LinkQuery)
		check(t, err)
		got = append(got, page...)
		if len(page) < q.Limit {
			break
		}
		q.After = q.PositionOf(page[len(page)-1])
	}
	if joinCodes(got) != joinCodes(want) {
		t.Fatalf("%+v lists\n%s; want\n%s", q, joinCodes(got), joinCodes(want))
	}

	q.After = nil
	byClicks, err := db.Links.List(t.Context(), q.byClicks().limit(len(want)+1).LinkQuery)
	check(t, err)
	page, err := db.Links.ListByOffset(t.Context(), q.LinkFilter, paging.OffsetRequest{Limit: 1000})
	check(t, err)
	if len(byClicks) != len(want) || int(page.Total) != len(want) || len(page.Items) != len(want) {
		t.Fatalf("%+v finds %d by clicks, and %d of %d by offset; want %d",
			q, len(byClicks), len(page.Items), page.Total, len(want))
	}
}

func TestSearchIsCompleteInEveryStateOfTheIndex(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		db.SetChunkSize(40)
		db.SetSegmentSize(40_000)
		m := &searchModel{
			rng:    rand.New(rand.NewPCG(1, 2)),
			owners: []auth.Account{addUser(t, db, "ana", auth.RoleMember), addUser(t, db, "ben", auth.RoleMember)},
		}
		m.create(t, db, 1300)
		forgetIndex(t, db)

		for range 12 {
			m.create(t, db, 1+m.rng.IntN(30))
			m.editAndDelete(t, db)
			m.expect(t, db)
			check(t, db.Search.IndexQueued(t.Context()))
			check(t, db.Search.Backfill(t.Context()))
			check(t, db.Search.MergeSmall(t.Context()))
			eraseAll(t, db)
			m.expect(t, db)
		}
		wantRows(t, db, `search_backfill`, 0)
		wantRows(t, db, `search_queue`, 0)
		if small, err := db.Count(t.Context(), `search_segments WHERE size < 20000`); err != nil || small > 6 {
			t.Errorf("%d small segments are left (%v)", small, err)
		}
	})
}

func TestSearchIsCompleteWhileSegmentsAreReplaced(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		dbtest.Create(t, db, dbtest.NewLink(link.Alias, "needle"))
		addNewerLinks(t, db)
		readDuring(func() {
			for range 4 {
				indexAll(t, db)
				check(t, db.Exec(t.Context(), `UPDATE search_segments SET stale_since = 0`))
				check(t, db.Search.RebuildStale(t.Context()))
			}
		}, func() { wantFoundBy(t, db, "needle", "needle") })
	})
}

func TestCandidatesAreLookedUpOneByOne(t *testing.T) {
	readsManyLinks := regexp.MustCompile(`SCAN [lg]\b|on link(s|_tags)\w* .*rows=[1-9]\d`)
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		data := addManyLinks(t, db)
		indexAll(t, db)
		check(t, db.Analyze(t.Context()))
		for _, q := range []query{everybody(), ownedBy(data.mainOwner), ownedBy(data.mainOwner).tag("all")} {
			plans, err := db.ExplainLinks(t.Context(), q.search("/c123").limit(50).LinkQuery)
			check(t, err)
			last := plans[len(plans)-1]
			if !strings.Contains(last, "json_each") || readsManyLinks.MatchString(last) {
				t.Errorf("the plan is\n%s", last)
			}
		}
	})
}

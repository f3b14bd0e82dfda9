package sqldb_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func wholeLog() sqldb.AuditQuery {
	return sqldb.AuditQuery{AllOwners: true, From: time.Unix(0, 0), To: time.Now().Add(time.Hour), Limit: 10_000}
}

// readLog returns all entries of a query, which it reads q.Limit at a time.
func readLog(t *testing.T, db *sqldb.DB, q sqldb.AuditQuery) []audit.Entry {
	t.Helper()
	var all []audit.Entry
	for {
		page, err := db.Audit.List(t.Context(), q)
		check(t, err)
		all = append(all, page...)
		if len(page) < q.Limit {
			return all
		}
		q.After = new(sqldb.PositionOfEntry(page[len(page)-1]))
	}
}

func entryIDs(entries []audit.Entry) []int64 {
	ids := make([]int64, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID
	}
	return ids
}

func TestAuditQueriesPageThroughExactlyTheEntriesThatMatch(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		random := rand.New(rand.NewPCG(1, 2))
		actors := []string{"Ana", "ÑU", ""}
		actions := []audit.Action{audit.LinkDeleted, audit.KeyCreated, ""}
		var all []audit.Entry
		for id := int64(1); id <= 40; id++ {
			event := audit.Event{
				Actor:       audit.Actor{Name: actors[random.IntN(2)]},
				Action:      actions[random.IntN(2)],
				Owner:       random.Int64N(4),
				FormerOwner: random.Int64N(4),
				Links:       make([]audit.LinkRef, random.IntN(5)),
			}
			check(t, db.Audit.Record(t.Context(), event))
			for i := range max(1, int64(len(event.Links))) {
				all = append(all, audit.Entry{
					ID: id*audit.MaxEventLinks + i, At: time.UnixMilli(id * 7 % 10),
					Actor: event.Actor, Action: event.Action, Owner: event.Owner, FormerOwner: event.FormerOwner,
				})
			}
		}
		// Many events share a time, and their order by time is not that of their IDs.
		check(t, db.Exec(t.Context(), `UPDATE audit_events SET at = id * 7 % 10`))
		slices.SortStableFunc(all, func(a, b audit.Entry) int { return a.At.Compare(b.At) })

		for range 40 {
			q := sqldb.AuditQuery{
				Owners:    []int64{1, 2, 3}[:random.IntN(4)],
				AllOwners: random.IntN(3) == 0,
				Actor:     strings.ToLower(actors[random.IntN(3)]),
				Action:    actions[random.IntN(3)],
				From:      time.UnixMilli(random.Int64N(4)),
				To:        time.UnixMilli(7 + random.Int64N(4)),
				Reverse:   random.IntN(2) == 0,
				Limit:     1 + random.IntN(8),
			}
			var want []int64
			for _, e := range all {
				isOwned := q.AllOwners || slices.Contains(q.Owners, e.Owner) || slices.Contains(q.Owners, e.FormerOwner)
				isActor := q.Actor == "" || strings.EqualFold(q.Actor, e.Actor.Name)
				isAction := q.Action == "" || q.Action == e.Action
				if isOwned && isActor && isAction && !e.At.Before(q.From) && e.At.Before(q.To) {
					want = append(want, e.ID)
				}
			}
			if !q.Reverse {
				slices.Reverse(want)
			}
			if got := entryIDs(readLog(t, db, q)); !slices.Equal(got, want) {
				t.Fatalf("%+v lists\n%v, want\n%v", q, got, want)
			}
		}
	})
}

// addManyEvents adds 4,000 events, of which the one with the ID n has the time n/4.
func addManyEvents(t *testing.T, db *sqldb.DB) {
	t.Helper()
	check(t, db.Exec(t.Context(), `
		WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 4000)
		INSERT INTO audit_events
			(id, at, actor, actor_key, front_end, action, owner_id, former_owner_id, subject, changes, links)
		SELECT n, n / 4, '', 'user' || CAST(n % 41 AS text), '',
			CASE WHEN n % 47 = 0 THEN 'key.created' WHEN n % 47 = 1 THEN 'link.deleted' ELSE 'link.updated' END,
			n % 43, CASE WHEN n % 53 = 0 THEN 1 END, '', '', ''
		FROM numbers`))
}

func TestAuditFiltersReadOnlyTheirOwnRangeOfAnIndex(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		addManyEvents(t, db)
		if !strings.HasSuffix(t.Name(), "sqlite") { // Nothing ever gathers statistics there.
			check(t, db.Analyze(t.Context()))
		}
		const (
			page     = 5
			anyRange = 100 // No filter of these cases matches more events.
		)
		for _, test := range []struct {
			q        sqldb.AuditQuery
			index    string
			mostRows int
		}{
			{sqldb.AuditQuery{}, `age`, page + 1},
			{sqldb.AuditQuery{Actor: "USER1"}, `actor`, page + 1},
			{sqldb.AuditQuery{Action: audit.LinkDeleted}, `action`, page + 1},
			{sqldb.AuditQuery{Owners: []int64{1}}, `(former_)?owner`, page + 1},
			{sqldb.AuditQuery{Actor: "user1", Action: audit.LinkUpdated}, `actor`, anyRange},
			{sqldb.AuditQuery{Actor: "user1", Action: audit.KeyCreated}, `action`, anyRange},
			{sqldb.AuditQuery{Owners: []int64{1}, Action: audit.LinkUpdated}, `(former_)?owner`, anyRange},
		} {
			q := test.q
			q.AllOwners = q.Owners == nil
			q.From = time.UnixMilli(10)
			q.To = time.UnixMilli(990)
			q.Limit = page
			index := `^SEARCH audit_events USING INDEX audit_events_by_` + test.index
			plans, err := db.ExplainAudit(t.Context(), q)
			wantSeeks(t, plans, err, index+` \(.*at>\? AND at<\?\)$`, test.mostRows)

			q.After = &sqldb.Position{Rank: 500, ID: 2001 * audit.MaxEventLinks}
			plans, err = db.ExplainAudit(t.Context(), q)
			wantSeeks(t, plans, err, index+` \(.*\(at,rowid\)<.*\)$`, test.mostRows)
			q.Reverse = true
			plans, err = db.ExplainAudit(t.Context(), q)
			wantSeeks(t, plans, err, index+` \(.*\(at,rowid\)>.*\)$`, test.mostRows)
		}
	})
}

func TestPruningTheAuditLogLeavesNewerEventsAndTheNewest(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		addManyEvents(t, db)
		pruneAll(t, db.Audit.Prune, time.UnixMilli(999))
		if got := fmt.Sprint(entryIDs(readLog(t, db, wholeLog()))); got != "[4000000 3999000 3998000 3997000 3996000]" {
			t.Errorf("the entries that remain are %.200s", got)
		}
		pruneAll(t, db.Audit.Prune, time.Now())
		if got := entryIDs(readLog(t, db, wholeLog())); !slices.Equal(got, []int64{4_000_000}) {
			t.Errorf("the entries that remain are %v", got)
		}
	})
}

func TestDeletedLinkLeavesNoTextInTheHistoryOrTheAuditLog(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		const secret = "https://elided.example/"
		l := dbtest.NewLink(link.Alias, "sale")
		l.URL = secret
		dbtest.Create(t, db, l)
		editLink(t, db, "sale", func(l *link.Link) {
			l.URL += "edited"
			l.Title = secret
			l.Tags = []string{secret}
			l.SetOptions(link.Options{
				ExpiredURL:   secret,
				PasswordHash: secret,
				UTM:          link.UTM{Source: secret},
				Rules:        []link.Rule{{URL: secret}},
				Split:        []link.Variant{{URL: secret, Weight: 1}},
			})
		})
		wantRows := func(versions int64) {
			t.Helper()
			for table, want := range map[string]int64{
				`link_versions WHERE changes`:                    versions,
				`audit_events WHERE subject || changes || links`: 0,
			} {
				got, err := db.Count(t.Context(), table+` LIKE '%elided%'`)
				if err != nil || got != want {
					t.Errorf("%s has the text: %d rows, %v; want %d", table, got, err, want)
				}
			}
		}
		wantRows(1)
		deleteLink(t, db, "sale")
		wantRows(0)
	})
}

package webhooks_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/webhook"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
	"atajo/internal/testutil/servicetest"
)

// fail runs a dispatcher until the endpoints have each refused a message, and returns those. They then accept all.
func (s site) fail(endpoints ...*endpoint) (failed []delivery) {
	for _, e := range endpoints {
		e.status.Store(500)
	}
	stop := s.run()
	for _, e := range endpoints {
		failed = append(failed, e.next())
		s.awaitStatus(e, webhook.Retrying)
	}
	stop()
	for _, e := range endpoints {
		for len(e.received) > 0 {
			e.next()
		}
		e.status.Store(204)
	}
	return failed
}

func (s site) setURL(code, url string) {
	_, err := s.Links.Edit(s.t.Context(), s.Admin, link.Ref{Code: code}, links.Fields{URL: &url})
	servicetest.Check(s.t, err)
}

func TestARetryOnAnotherNodeHasTheSameIDAndEvents(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSite(t, db)
		e := s.addEndpoint(s.Admin, webhook.LinkCreated)
		first := s.AddLink(s.Admin, "first", links.Fields{})
		failed := s.fail(e)[0]

		s.setURL("first", "https://b.example/")
		s.AddLink(s.Admin, "second", links.Fields{})
		newSite(t, db).run()
		want := strings.Replace(failed.body, first.URL, "https://b.example/", 1)
		if retried := e.next(); retried.id != failed.id || retried.body != want {
			t.Errorf("sent %s %s, and then %s %s", failed.id, failed.body, retried.id, retried.body)
		}
		e.expect("link.created second")
		s.awaitStatus(e, webhook.Active)
	})
}

func TestADeletedLinkIsNeitherKeptNorSentByARetry(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		path := filepath.Join(t.TempDir(), "atajo.db")
		s := newSite(t, dbtest.OpenFile(t, path))
		testRetryAfterDelete(s, "sqlite", path, `SELECT name FROM sqlite_schema WHERE type = 'table'`)
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		url := servers.Postgres(t)
		s := newSite(t, dbtest.OpenPostgres(t, sqldb.Postgres{URL: url}))
		testRetryAfterDelete(s, "pgx", url, `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`)
	})
}

func testRetryAfterDelete(s site, driver, source, listTables string) {
	t := s.t
	created, clicked := s.addEndpoint(s.Admin, webhook.LinkCreated), s.addEndpoint(s.Admin, webhook.LinkClicked)
	created.echoes.Store(true)
	clicked.echoes.Store(true)
	gone := s.AddLink(s.Admin, "gone", links.Fields{URL: new("https://a.example/secret"), ExternalID: new("secret")})
	kept := s.AddLink(s.Admin, "kept", links.Fields{})
	s.recordAt(time.Now().Add(-time.Second), gone)
	s.record(kept, 1)
	failed := s.fail(created, clicked)
	raw, err := sql.Open(driver, source)
	servicetest.Check(t, err)
	defer raw.Close()
	if len(tablesWith(t, raw, listTables, "secret")) == 0 || !strings.Contains(failed[1].body, "secret") {
		t.Fatal("the link's text is not found even before it is deleted")
	}

	servicetest.Check(t, s.Links.Delete(t.Context(), s.Admin, link.Ref{Code: "gone"}))
	if tables := tablesWith(t, raw, listTables, "secret"); len(tables) > 0 {
		t.Errorf("the deleted link's text is still in %s", tables)
	}
	s.record(s.AddLink(s.Admin, "later", links.Fields{}), 1)
	s.run()
	for i, e := range []*endpoint{created, clicked} {
		d := e.next()
		if d.id != failed[i].id || strings.Contains(d.body, "secret") || d.Data[len(d.Data)-1].Code != "kept" {
			t.Errorf("sent %s %s, and then %s %s", failed[i].id, failed[i].body, d.id, d.body)
		}
		e.expect(d.Type + " later")
	}
}

// tablesWith returns the tables in which any value contains a text.
func tablesWith(t *testing.T, db *sql.DB, listTables, text string) (found []string) {
	hasText := func(value []byte) bool { return bytes.Contains(value, []byte(text)) }
	for _, table := range allValues(t, db, listTables) {
		if slices.ContainsFunc(allValues(t, db, `SELECT * FROM `+string(table)), hasText) {
			found = append(found, string(table))
		}
	}
	return found
}

// allValues returns the values in all rows and columns of a query's result.
func allValues(t *testing.T, db *sql.DB, query string) (values [][]byte) {
	rows, err := db.QueryContext(t.Context(), query)
	servicetest.Check(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	servicetest.Check(t, err)
	for rows.Next() {
		row := make([][]byte, len(columns))
		pointers := make([]any, len(columns))
		for i := range row {
			pointers[i] = &row[i]
		}
		servicetest.Check(t, rows.Scan(pointers...))
		values = append(values, row...)
	}
	servicetest.Check(t, rows.Err())
	return values
}

func TestARetryEndsWhenAllItsClicksAreDeleted(t *testing.T) {
	t.Parallel()
	s := newSite(t, dbtest.Open(t))
	e := s.addEndpoint(s.Admin, webhook.LinkClicked)
	s.record(s.AddLink(s.Admin, "gone", links.Fields{}), 2)
	s.fail(e)
	servicetest.Check(t, s.Links.Delete(t.Context(), s.Admin, link.Ref{Code: "gone"}))
	s.run()
	s.awaitStatus(e, webhook.Active)
	s.record(s.AddLink(s.Admin, "later", links.Fields{}), 1)
	e.expect("link.clicked later")
}

func TestARetryThatHasOutgrownAMessageIsSentUnderNewIDs(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "atajo.db")
	s := newSite(t, dbtest.OpenFile(t, path))
	e := s.addEndpoint(s.Admin, webhook.LinkCreated)
	s.AddLink(s.Admin, "a", links.Fields{})
	s.AddLink(s.Admin, "b", links.Fields{})
	failed := s.fail(e)[0]
	dbtest.Exec(t, path, `UPDATE links SET url = url || hex(zeroblob(300000))`)
	s.run()
	for _, code := range []string{"a", "b"} {
		if d := e.next(); d.id == failed.id || len(d.Data) != 1 || d.Data[0].Code != code {
			t.Fatalf("got %d links in %s after %s, want only %s under a new ID", len(d.Data), d.id, failed.id, code)
		}
	}
}

func TestAWebhookGoesOnWithTheKeptClicksWhenItsCursorHasExpired(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		s := newSite(t, db)
		retrying := s.addEndpoint(s.Admin, webhook.LinkClicked)
		lost := s.AddLink(s.Admin, "lost", links.Fields{})
		s.record(lost, 1)
		s.fail(retrying)
		idle := s.addEndpoint(s.Admin, webhook.LinkClicked)
		s.record(lost, 1)
		dbtest.CompactClickLog(t, db)
		// These two stay in the feed, because they are not compacted.
		s.recordAt(time.Now().Add(-time.Minute), s.AddLink(s.Admin, "older", links.Fields{}))
		s.record(s.AddLink(s.Admin, "kept", links.Fields{}), 1)
		bounds := sqldb.FeedBounds{RecordedFrom: math.MaxInt64, MaxBytes: math.MaxInt64}
		_, err := db.ClickLog.TrimFeed(t.Context(), bounds)
		servicetest.Check(t, err)

		stop := s.run()
		retrying.expect("link.clicked kept")
		idle.expect("link.clicked kept")
		s.awaitStatus(retrying, webhook.Active)
		stop()
		for _, e := range []*endpoint{retrying, idle} {
			attempts, err := s.Webhooks.Attempts(t.Context(), s.Admin, e.ID, paging.Request{})
			servicetest.Check(t, err)
			if count := strings.Count(fmt.Sprint(attempts.Items), "has expired"); count != 1 {
				t.Errorf("%d entries tell of the expired cursor, want 1: %v", count, attempts.Items)
			}
		}
	})
}

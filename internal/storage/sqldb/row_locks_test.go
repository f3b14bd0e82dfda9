package sqldb_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// lockFixture is a PostgreSQL database in which tests lock the rows of one user, and use those of another.
type lockFixture struct {
	t   *testing.T
	url string
	db  *sqldb.DB

	held, free auth.Account
	names      atomic.Int64 // counts the names that newName has made
}

func newLockFixture(t *testing.T) *lockFixture {
	url := servers.Postgres(t)
	return openLockFixture(t, url, url)
}

// eachLockFixture runs test with a direct connection, and through a transaction pooler.
func eachLockFixture(t *testing.T, test func(t *testing.T, f *lockFixture)) {
	t.Run("direct", func(t *testing.T) { test(t, newLockFixture(t)) })
	t.Run("pooled", func(t *testing.T) {
		url := servers.Postgres(t)
		test(t, openLockFixture(t, url, servers.OwnPooler(t, url).URL))
	})
}

// openLockFixture opens the database at storeURL. Tests lock its rows through url.
func openLockFixture(t *testing.T, url, storeURL string) *lockFixture {
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: storeURL})
	return &lockFixture{
		t: t, url: url, db: db,
		held: addUser(t, db, "held", auth.RoleMember),
		free: addUser(t, db, "free", auth.RoleMember),
	}
}

func (f *lockFixture) newName() string { return fmt.Sprint("name", f.names.Add(1)) }

// addLink stores an alias that has a tag, and a click limit unless maxClicks is 0.
func (f *lockFixture) addLink(owner auth.Account, code string, maxClicks int64) *link.Link {
	l := owned(owner, link.Alias, code)
	l.Tags = []string{code}
	l.SetOptions(link.Options{MaxClicks: maxClicks})
	return dbtest.Create(f.t, f.db, l)
}

func (f *lockFixture) create(ctx context.Context, l *link.Link) error {
	return f.db.Links.Create(ctx, []*sqldb.LinkInsert{{Link: l}})
}

func (f *lockFixture) edit(ctx context.Context, code string) error {
	_, err := f.db.Links.Update(ctx, audit.Server(), link.DefaultDomain, code, func(l *link.Link) error {
		l.Title += "x"
		return nil
	})
	return err
}

func (f *lockFixture) signIn(ctx context.Context, user auth.Account) error {
	token := sqldb.Token{Hash: []byte(f.newName()), Purpose: sqldb.PurposeSession, ExpiresAt: time.Now().Add(time.Hour)}
	return f.db.Tokens.Create(ctx, sqldb.Credentials{Account: user}, token)
}

// doOtherWork makes one write of each kind for the user whose rows are free.
func (f *lockFixture) doOtherWork() {
	ctx := f.t.Context()
	oneTime := f.addLink(f.free, f.newName(), 1)
	check(f.t, f.edit(ctx, oneTime.Code))
	check(f.t, f.create(ctx, owned(f.free, link.Generated, f.newName())))
	check(f.t, f.signIn(ctx, f.free))
	granted, _, err := f.db.ClickLimits.Spend(ctx, &oneTime.Route)
	if err != nil || !granted {
		f.t.Errorf("another link's click: granted = %t, %v", granted, err)
	}
	record(f.t, f.db, batchOf(f.t, oneTime, noon, 1))
}

func TestLockedRowDelaysOnlyTheWritesThatNeedIt(t *testing.T) {
	eachLockFixture(t, testLockedWrites)
}

func testLockedWrites(t *testing.T, f *lockFixture) {
	const waiters = 20 // several times the connections for writes
	db := f.db
	f.addLink(f.held, "sale", 1000)
	for _, code := range []string{"revived", "imported"} {
		f.addLink(f.held, code, 0)
		deleteLink(t, db, code)
	}
	key, err := db.Keys.Create(t.Context(), audit.Server(),
		auth.Key{Account: f.held, Scope: auth.ScopeRead}, []byte("key"))
	check(t, err)
	session := sqldb.Token{Hash: []byte("session"), Purpose: sqldb.PurposeSession, ExpiresAt: time.Now().Add(time.Hour)}
	check(t, db.Tokens.Create(t.Context(), sqldb.Credentials{Account: f.held}, session))

	editSale := func(ctx context.Context) error { return f.edit(ctx, "sale") }
	// An edit needs the rows of a link's tags and of its limit only if it changes them.
	editSaleAnd := func(change func(*link.Link)) func(context.Context) error {
		return func(ctx context.Context) error {
			_, err := db.Links.Update(ctx, audit.Server(), link.DefaultDomain, "sale", func(l *link.Link) error {
				l.Title += "x"
				change(l)
				return nil
			})
			return err
		}
	}
	editTags := editSaleAnd(func(l *link.Link) { l.Tags = []string{"other"} })
	editLimit := editSaleAnd(func(l *link.Link) { l.SetOptions(link.Options{MaxClicks: 1001}) })
	createAs := func(path string) func(context.Context) error {
		return func(ctx context.Context) error { return f.create(ctx, createPaths()[path](f.held, f.newName())) }
	}
	const lockUser = `SELECT FROM users WHERE name = 'held' FOR UPDATE`
	tests := []struct {
		name, lock string
		write      func(context.Context) error
	}{
		{"edit", `UPDATE links SET title = '' WHERE key = 'sale'`, editSale},
		{"edit of tags", `DELETE FROM link_tags WHERE tag = 'sale'`, editTags},
		{"edit of a limit", `SELECT FROM link_limits WHERE allowed = 1000 FOR UPDATE`, editLimit},
		{"plain create", lockUser, createAs("Plain")},
		{"tagged create", lockUser, createAs("Tagged")},
		{"alias", lockUser, createAs("Alias")},
		{"sign-in", lockUser, func(ctx context.Context) error { return f.signIn(ctx, f.held) }},
		{"new key", lockUser, func(ctx context.Context) error {
			_, err := db.Keys.Create(ctx, audit.Server(),
				auth.Key{Account: f.held, Scope: auth.ScopeRead}, []byte(f.newName()))
			return err
		}},
		{"revocation", `SELECT FROM api_keys FOR UPDATE`, func(ctx context.Context) error {
			return db.Keys.Delete(ctx, audit.Server(), key)
		}},
		{"sign-out", `SELECT FROM passes FOR UPDATE`, func(ctx context.Context) error {
			return db.Tokens.SignOut(ctx, session.Hash)
		}},
		{"deleted alias", `SELECT FROM links WHERE key = 'revived' FOR UPDATE`, func(ctx context.Context) error {
			return f.create(ctx, owned(f.held, link.Alias, "revived"))
		}},
		{"import", `SELECT FROM links WHERE key = 'imported' FOR UPDATE`, func(ctx context.Context) error {
			return db.Links.Import(ctx, []*sqldb.LinkImport{{Link: owned(f.held, link.Imported, "imported")}})
		}},
	}
	for _, test := range tests {
		person := dbtest.Hold(t, f.url, test.lock)
		var (
			writes   sync.WaitGroup
			released atomic.Bool
		)
		for range waiters {
			writes.Go(func() {
				if err := test.write(t.Context()); err != nil || !released.Load() {
					t.Errorf("%s: %v, with the lock released = %t", test.name, err, released.Load())
				}
			})
		}
		person.AwaitWaiter()
		f.doOtherWork()
		released.Store(true)
		person.Release()
		writes.Wait()
	}

	sale, err := db.Links.Find(t.Context(), link.DefaultDomain, "sale")
	if err != nil || len(sale.Title) != 3*waiters {
		t.Errorf("the link is %+v, %v; want each of %d edits applied once", sale, err, 3*waiters)
	}
}

func TestWriteThatGivesUpOnALockedRowSaysSo(t *testing.T) {
	f := newLockFixture(t)
	f.addLink(f.held, "sale", 0)
	for name, write := range map[string]func(context.Context) error{
		"edit":   func(ctx context.Context) error { return f.edit(ctx, "sale") },
		"create": func(ctx context.Context) error { return f.create(ctx, owned(f.held, link.Generated, "AbC")) },
	} {
		person := dbtest.Hold(t, f.url, `SELECT FROM links, users FOR UPDATE`)
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan error, 1)
		go func() { result <- write(ctx) }()
		for !f.db.HasBlockedWrites() {
			person.AwaitWaiter()
		}
		cancel()
		if err := <-result; !errors.Is(err, sqldb.ErrLocked) {
			t.Errorf("%s: error = %v; want ErrLocked", name, err)
		}
		person.Release()
	}
}

func TestClickLimitStaysExactAcrossALock(t *testing.T) {
	eachLockFixture(t, testLockedClickLimit)
}

func testLockedClickLimit(t *testing.T, f *lockFixture) {
	const visitors, maxClicks = 30, 7
	nodes := []*sqldb.DB{f.db, dbtest.OpenPostgres(t, sqldb.Postgres{URL: f.url})}
	l := f.addLink(f.held, "sale", maxClicks)
	visit := func(i int) (bool, error) {
		limits := nodes[i%2].ClickLimits
		if i%3 == 0 {
			result, err := limits.SubmitForm(t.Context(), &l.Route, fmt.Sprint(i))
			return result.Granted, err
		}
		granted, _, err := limits.Spend(t.Context(), &l.Route)
		return granted, err
	}

	person := dbtest.Hold(t, f.url, `UPDATE link_limits SET spent = 0`)
	var (
		visits sync.WaitGroup
		grants atomic.Int64
	)
	for i := range visitors {
		visits.Go(func() {
			granted, err := visit(i)
			for errors.Is(err, sqldb.ErrLocked) {
				granted, err = visit(i)
			}
			if err != nil {
				t.Error(err)
			}
			if granted {
				grants.Add(1)
			}
		})
	}
	person.AwaitWaiter()
	f.doOtherWork()
	person.Release()
	visits.Wait()
	if grants.Load() != maxClicks {
		t.Errorf("%d clicks were granted; want %d", grants.Load(), maxClicks)
	}
}

func TestNodesWaitForEachOtherHoweverSlowTheirTransactions(t *testing.T) {
	const rounds = 3
	f := newLockFixture(t)
	l := f.addLink(f.held, "sale", 1000)
	record(t, f.db, batchOf(t, l, noon, 1))
	// Each write now holds its row for longer than any lock timeout.
	raw := openRaw(t, "pgx", f.url)
	raw.exec(`
		CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.08); RETURN NULL; END';
		CREATE TRIGGER slow AFTER UPDATE ON link_totals FOR EACH ROW EXECUTE FUNCTION slow();
		CREATE TRIGGER slow AFTER UPDATE ON link_limits FOR EACH ROW EXECUTE FUNCTION slow()`)

	nodes := []*sqldb.DB{f.db, dbtest.OpenPostgres(t, sqldb.Postgres{URL: f.url})}
	concurrently(len(nodes), func(i int) {
		for range rounds {
			record(t, nodes[i], batchOf(t, l, noon, 1))
		}
		for range rounds {
			if granted, _, err := nodes[i].ClickLimits.Spend(t.Context(), &l.Route); err != nil || !granted {
				t.Errorf("granted = %t, %v", granted, err)
			}
		}
	})
	wantClicks(t, f.db, l, 1+2*rounds)
}

func TestClicksOfALockedTotalAreAddedOnceTheLockIsGone(t *testing.T) {
	eachLockFixture(t, testLockedTotals)
}

func testLockedTotals(t *testing.T, f *lockFixture) {
	for _, lock := range []string{
		`SELECT FROM link_totals WHERE link_id = %d FOR UPDATE`,
		`DELETE FROM link_totals WHERE link_id = %d`,
		`INSERT INTO link_totals (link_id, clicks) VALUES (%d + 1, 100)`, // the link that has no total yet
	} {
		var links []*link.Link
		for range 4 {
			links = append(links, f.addLink(f.held, f.newName(), 0))
		}
		totals := func() string {
			var counts []int64
			for _, l := range links {
				found, err := f.db.Links.FindByID(t.Context(), l.ID)
				check(t, err)
				counts = append(counts, found.Clicks)
			}
			return fmt.Sprint(counts)
		}
		record(t, f.db, batchOf(t, links[0], noon, 1), batchOf(t, links[2], noon, 1))
		person := dbtest.Hold(t, f.url, fmt.Sprintf(lock, links[0].ID))
		wantWhileLocked := "[1 2 3 2]"
		if lock[0] == 'I' {
			wantWhileLocked = "[3 0 3 2]"
		}

		var clicks []click.Click
		for _, l := range links {
			clicks = append(clicks, click.Click{Route: &l.Route, At: noon.Unix()})
		}
		for range 2 {
			batches := dbtest.Batches(t, noon, clicks)
			record(t, f.db, batches...)
			record(t, f.db, batches...)
			_, err := f.db.Clicks.AddDeferredTotals(t.Context())
			check(t, err)
		}
		if got := totals(); got != wantWhileLocked {
			t.Errorf("during %s, the totals are %s; want %s", lock, got, wantWhileLocked)
		}

		person.Release()
		concurrently(2, func(int) {
			if _, err := f.db.Clicks.AddDeferredTotals(t.Context()); err != nil {
				t.Error(err)
			}
		})
		if got, want := totals(), "[3 2 3 2]"; got != want {
			t.Errorf("after %s, the totals are %s; want %s", lock, got, want)
		}
	}
}

func TestLockedRollupKeepsOnlyItsOwnClicksPending(t *testing.T) {
	f := newLockFixture(t)
	l := f.addLink(f.held, "sale", 0)
	addHourlyClicks(t, f.db, l, 2)
	person := dbtest.Hold(t, f.url, fmt.Sprintf(`SELECT FROM tallies WHERE start = %d FOR UPDATE`, noon.Unix()))

	addHourlyClicks(t, f.db, l, 2)
	wantClicks(t, f.db, l, 4)
	if got := countAggregates(t, f.db, click.OfLink(l.ID)); got != 3 {
		t.Errorf("the link has %d aggregates; want two rollups, and one that is pending", got)
	}

	person.Release()
	dbtest.RollUpAll(t, f.db)
	wantClicks(t, f.db, l, 4)
	if got := countAggregates(t, f.db, click.OfLink(l.ID)); got != 2 {
		t.Errorf("the link has %d aggregates; want only its two rollups", got)
	}
}

func TestPruningReturnsToLockedRowsLater(t *testing.T) {
	f := newLockFixture(t)
	raw := openRaw(t, "pgx", f.url)
	var links []*link.Link
	for _, code := range []string{"held", "free"} {
		l := f.addLink(f.held, code, 5)
		addHourlyClicks(t, f.db, l, 1)
		deleteLink(t, f.db, code)
		links = append(links, l)
	}
	const linksWithRows = `SELECT link_id FROM link_totals UNION ALL SELECT link_id FROM link_limits
		UNION ALL SELECT subject FROM tallies WHERE subject > 0`
	held := links[0].ID
	person := dbtest.Hold(t, f.url, fmt.Sprintf(`SELECT FROM link_totals t, link_limits m, tallies
		WHERE t.link_id = %[1]d AND m.link_id = %[1]d AND subject = %[1]d FOR UPDATE`, held))

	soon := time.Now().Add(time.Minute)
	pruneAll(t, f.db.Rollups.PruneDeletedLinks, soon)
	pruneAll(t, f.db.Rollups.Prune, noon.AddDate(1, 0, 0))
	if got, want := fmt.Sprint(raw.rows(linksWithRows)), fmt.Sprint([]int64{held, held, held}); got != want {
		t.Errorf("rows are left for the links %s; want %s", got, want)
	}

	person.Release()
	pruneAll(t, f.db.Rollups.PruneDeletedLinks, soon.Add(time.Second))
	if got := raw.rows(linksWithRows); len(got) > 0 {
		t.Errorf("rows are left for the links %s", got)
	}
}

package sqldb_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/link"
	"atajo/internal/core/share"
	"atajo/internal/core/webhook"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// copyFixture is a SQLite installation that has a row in every table, and a new PostgreSQL database to copy it to.
type copyFixture struct {
	t *testing.T

	sourcePath   string
	source       *sqldb.DB
	targetConfig sqldb.Postgres

	rawSource, rawTarget rawDB

	// These are things in the source that the tests refer to.
	clickedLink *link.Link // has 7 clicks, of which 4 are pending
	idBlock     int64
	deletedUser auth.Account // had the highest ID of all users
	deletedKey  auth.Key     // had the highest ID of all keys
}

// newCopyFixture must write to every table. When the schema gains a table, add a row for it to a method below.
func newCopyFixture(t *testing.T, partitions int) *copyFixture {
	t.Helper()
	f := &copyFixture{
		t:            t,
		sourcePath:   filepath.Join(t.TempDir(), "atajo.db"),
		targetConfig: sqldb.Postgres{URL: servers.Postgres(t), Partitions: partitions},
	}
	f.source = dbtest.OpenFile(t, f.sourcePath)
	f.rawSource = openRaw(t, "sqlite", f.sourcePath)
	f.rawTarget = openRaw(t, "pgx", f.targetConfig.URL)

	f.addSettings()
	owner := f.addUsers()
	f.addLinks(owner)
	f.addMaker()
	f.addClicks()
	f.addWebhook(owner)
	check(t, f.source.Shares.Create(t.Context(), audit.Server(), &share.Share{Owner: owner, Tag: "a"}, []byte("hash")))
	f.addReassignments(owner)
	return f
}

func (f *copyFixture) addSettings() {
	t := f.t
	db := f.source
	ctx := t.Context()
	settings := sqldb.ServerSettings{BaseURL: "https://go.example.com", CodeLength: 9, MakerRetention: time.Hour}
	check(t, db.Settings.SaveServer(ctx, settings))
	_, err := db.Keys.ConfigureAdminKey(ctx, []byte("\x00\xffadmin"))
	check(t, err)
	instance, err := db.Instances.Register(ctx, "folder", "")
	check(t, err)
	_, err = db.Instances.ClaimConsumerGroup(ctx, "group", instance)
	check(t, err)
	_, err = db.Blocks.Add(ctx, audit.Server(), "blocked.example")
	check(t, err)
	_, err = db.Blocks.AddURL(ctx, audit.Server(), "https://sites.example/evil", "sites.example/evil")
	check(t, err)
	loadBlocklist(t, db, "feed", "listed.example")
	check(t, db.Reports.Add(ctx, "wiki", "It asks for my password.", nil))
	check(t, db.Misses.Add(ctx, []sqldb.MissIncrement{{Key: link.Key{Code: "wiki"}, Code: "Wiki", Added: 2, Seen: 2}}))
	issued := sqldb.Certificate{Name: "go.example.com", NotBefore: time.Now(), NotAfter: time.Now().Add(time.Hour)}
	check(t, db.Certificates.Add(ctx, issued.Name, time.Now()))
	check(t, db.Certificates.SaveIssued(ctx, issued, sqldb.KeyPair{Chain: "chain", PrivateKey: "key"}))
	check(t, db.ACME.Put(ctx, "acme/authority/users/default/default.key", []byte("key")))
}

// addUsers adds a user with a key, a session and an upload, and returns that user. It also adds and deletes another.
func (f *copyFixture) addUsers() auth.Account {
	t := f.t
	db := f.source
	ctx := t.Context()
	ana := addUser(t, db, "Ana", auth.RoleMember)
	_, err := db.Keys.Create(ctx, audit.Server(),
		auth.Key{Account: ana, Name: "laptop", Scope: auth.ScopeWrite}, []byte("ana"))
	check(t, err)
	team, err := db.Teams.Create(ctx, audit.Server(), "marketing")
	check(t, err)
	_, err = db.Teams.SetMember(ctx, audit.Server(), team, ana.Name, auth.TeamEditor)
	check(t, err)
	session := sqldb.Token{Hash: []byte("session"), Purpose: sqldb.PurposeSession, ExpiresAt: noon}
	check(t, db.Tokens.Create(ctx, sqldb.Credentials{Account: ana}, session))
	files := []sqldb.UploadedFile{{Name: "links.csv", Content: []byte("\x00\xff")}}
	check(t, db.Uploads.Save(ctx, ana.ID, "upload", files))
	_, claimErr := db.Idempotency.Claim(ctx, []byte("request"), time.Now().Add(time.Hour))
	check(t, claimErr)
	check(t, db.IdempotencyKeys.Save(ctx, []byte("key"), []byte("answer")))

	f.deletedUser = addUser(t, db, "gone", auth.RoleMember)
	f.deletedKey, err = db.Keys.Create(ctx, audit.Server(),
		auth.Key{Account: f.deletedUser, Scope: auth.ScopeRead}, []byte("gone"))
	check(t, err)
	check(t, db.Users.Delete(ctx, audit.Server(), "gone"))
	return ana
}

func (f *copyFixture) addLinks(owner auth.Account) {
	t := f.t
	db := f.source
	var err error
	f.idBlock, err = db.Links.ReserveIDs(t.Context(), 0)
	check(t, err)

	f.clickedLink = owned(owner, link.Alias, "Café/🎉")
	f.clickedLink.Title = "A \\N, a \"quote\"\tand a tab" // These have a meaning in the text format of COPY.
	f.clickedLink.Tags = []string{"año", "print"}
	f.clickedLink.ExpiresAt = noon
	f.clickedLink.ExternalID = "customer 7"
	f.clickedLink.Options = &link.Options{DeleteAt: noon.AddDate(100, 0, 0)}
	dbtest.Create(t, db, f.clickedLink)
	_, err = db.ClickLimits.SubmitForm(t.Context(), &f.clickedLink.Route, "a form")
	check(t, err)

	dbtest.Create(t, db, dbtest.NewLink(link.Generated, "AbCdEfG"))
	editLink(t, db, "AbCdEfG", func(l *link.Link) { l.Options = &link.Options{MaxClicks: 5, ForwardQuery: true} })
	dbtest.Create(t, db, owned(owner, link.Imported, "abcdefg"))
	editLink(t, db, "abcdefg", func(l *link.Link) { l.Disabled = true })
	dbtest.Create(t, db, owned(owner, link.Alias, "deleted"))
	deleteLink(t, db, "deleted")
}

func (f *copyFixture) addMaker() {
	const maker = "0123456789abcdef"
	insert := &sqldb.LinkInsert{Link: dbtest.NewLink(link.Generated, "NoOwner"), Maker: maker}
	insert.Link.CreatedAt = time.Now()
	check(f.t, f.source.Links.Create(f.t.Context(), []*sqldb.LinkInsert{insert}))
	inAnHour := func(sqldb.Maker) time.Time { return time.Now().Add(time.Hour) }
	_, err := f.source.Makers.SetRefusal(f.t.Context(), audit.Server(), maker, inAnHour)
	check(f.t, err)
}

func (f *copyFixture) addClicks() {
	t := f.t
	db := f.source
	// A batch that is recorded and then pruned from the ledger leaves a row in pruned_batches.
	dbtest.Record(t, db, []click.Click{{Route: &link.Route{ID: 1}, At: 0}})
	pruneAll(t, db.Clicks.PruneLedger, time.Now().Add(time.Minute))

	halfErased := dbtest.NewLink(link.Alias, "half-erased")
	record(t, db, batchOf(t, halfErased, noon.AddDate(0, 0, -2), 1))
	check(t, db.EraseClicksAndCrash(t.Context(), halfErased))

	record(t, db, batchOf(t, f.clickedLink, noon, 3))
	dbtest.RollUpAll(t, db)
	dbtest.CompactClickLog(t, db)
	record(t, db, batchOf(t, f.clickedLink, noon, 4))

	halfMoved := dbtest.NewLink(link.Alias, "half-moved")
	record(t, db, batchOf(t, halfMoved, noon.AddDate(0, 0, -3), 1))
	check(t, db.MoveAndCrash(t.Context(), []int64{halfMoved.ID}, auth.NoOwner, f.clickedLink.Owner))
	_, err := db.Rollups.FollowMoves(t.Context())
	check(t, err)

	erased := dbtest.NewLink(link.Alias, "erased")
	dbtest.Create(t, db, erased)
	dbtest.Record(t, db, []click.Click{{Route: &erased.Route, At: 0}})
	deleteLink(t, db, "erased")
	editLink(t, db, "abcdefg", func(l *link.Link) { l.URL += "?edited" })
	_, err = db.Leases.Acquire(t.Context(), "job", 1, time.Second)
	check(t, err)
	left := sqldb.Home{Table: "clicks", Instance: "original", LeftAt: 1}
	check(t, db.ClickLog.MoveHome(t.Context(), sqldb.Home{}, left, sqldb.Gap{}))
	check(t, db.ClickLog.ParkTombstones(t.Context(), math.MaxInt64))
}

// addWebhook leaves a webhook that is retrying a message.
func (f *copyFixture) addWebhook(owner auth.Account) {
	ctx := f.t.Context()
	w := &webhook.Webhook{Owner: owner, URL: "https://example.com/", Events: webhook.Events()}
	check(f.t, f.source.Webhooks.Create(ctx, audit.Server(), w))
	_, err := f.source.Leases.Acquire(ctx, sqldb.WebhookLease(w.ID), 1, time.Minute)
	check(f.t, err)
	w.Progress.Retry = &webhook.Message{ID: "msg_1"}
	check(f.t, f.source.Webhooks.SaveProgress(ctx, w, 1, []webhook.Attempt{{At: time.Now(), Status: 500}}))
}

// addReassignments leaves one job that is done, and one that is under way.
func (f *copyFixture) addReassignments(owner auth.Account) {
	team, err := f.source.Teams.Find(f.t.Context(), "marketing")
	check(f.t, err)
	reassign(f.t, f.source, sqldb.Reassignment{From: team, To: owner})
	startReassignment(f.t, f.source, sqldb.Reassignment{From: owner, To: team})
}

// copy runs Copy as the command line does, on connections to the target that it opens and closes itself.
func (f *copyFixture) copy(ctx context.Context, progress func(sqldb.CopyProgress)) error {
	f.t.Helper()
	target, err := sqldb.OpenPostgres(f.t.Context(), f.targetConfig, sqldb.MayCreate)
	check(f.t, err)
	defer target.Close()
	return sqldb.Copy(ctx, f.source, target, progress)
}

func ignoreProgress(sqldb.CopyProgress) {}

// contents returns the rows that db has in each of the target's tables, with the columns in the source's order.
func (f *copyFixture) contents(db rawDB) map[string][]string {
	f.t.Helper()
	rowsByTable := map[string][]string{}
	for _, table := range f.rawTarget.rows(postgresTables + ` AND relname NOT LIKE 'search%'`) {
		if table == "click_zones" { // It is not copied, but derived from link_totals.
			continue
		}
		if table == "ownerless_backfill" { // It is not copied, since the target's triggers see every link.
			continue
		}
		columns := f.rawSource.rows(`SELECT name FROM pragma_table_info('` + table + `')`)
		rowsByTable[table] = db.rows(`SELECT "` + strings.Join(columns, `", "`) + `" FROM ` + table)
	}
	return rowsByTable
}

func (f *copyFixture) wantInTarget(want map[string][]string) {
	f.t.Helper()
	for table, rows := range f.contents(f.rawTarget) {
		if !slices.Equal(rows, want[table]) {
			f.t.Errorf("%s has\n%.2000s\nwant\n%.2000s",
				table, strings.Join(rows, "\n"), strings.Join(want[table], "\n"))
		}
	}
}

func TestCopyCopiesEveryRowOfEveryTable(t *testing.T) {
	for _, partitions := range []int{0, 4} {
		t.Run(fmt.Sprint(partitions, " partitions"), func(t *testing.T) {
			f := newCopyFixture(t, partitions)
			reported := map[string]int64{}
			check(t, f.copy(t.Context(), func(p sqldb.CopyProgress) { reported[p.Table] = p.Done }))

			want := f.contents(f.rawSource)
			f.wantInTarget(want)
			if rows := f.rawTarget.rows(`SELECT link_id FROM ` + unboundedTotals); len(rows) > 0 {
				t.Errorf("the totals of the links %s have no bound", rows)
			}
			for _, table := range f.rawSource.rows(sqliteTables + ` AND name NOT LIKE 'search%'`) {
				if strings.HasPrefix(table, "ownerless_") { // The target's triggers fill it.
					continue
				}
				if len(want[table]) == 0 && table != "click_zones" {
					t.Errorf("%s is not tested: add it to the PostgreSQL schema, and fill it in newCopyFixture", table)
				}
				if reported[table] != int64(len(want[table])) {
					t.Errorf("%s: %d rows are reported; want %d", table, reported[table], len(want[table]))
				}
			}

			target := dbtest.OpenPostgres(t, f.targetConfig)
			if !reflect.DeepEqual(target.Installation(), f.source.Installation()) {
				t.Error("the installation's ID or keys have changed")
			}
			record(t, target, batchOf(t, f.clickedLink, noon.Add(time.Minute), 1))
			dbtest.RollUpAll(t, target)
			wantClicks(t, target, f.clickedLink, 8)
		})
	}
}

// The search index is not copied, but built again.
func TestCopyQueuesEveryLinkForTheSearchIndex(t *testing.T) {
	f := newCopyFixture(t, 0)
	indexAll(t, f.source)
	check(t, f.copy(t.Context(), ignoreProgress))

	queued := f.rawTarget.rows(`SELECT link_id FROM search_queue ORDER BY 1`)
	if want := f.rawSource.rows(`SELECT id FROM links ORDER BY 1`); !reflect.DeepEqual(queued, want) {
		t.Errorf("the queue has %q; want %q", queued, want)
	}
}

func TestNoIDIsIssuedAgainAfterACopy(t *testing.T) {
	f := newCopyFixture(t, 0)
	check(t, f.copy(t.Context(), ignoreProgress))
	target := dbtest.OpenPostgres(t, f.targetConfig)

	block, err := target.Links.ReserveIDs(t.Context(), f.idBlock-sqldb.IDBlock)
	if err != nil || block == f.idBlock {
		t.Errorf("the target reserves the block %d, %v; want another than the source's", block, err)
	}

	user := addUser(t, target, "new", auth.RoleMember)
	if user.ID <= f.deletedUser.ID {
		t.Errorf("a new user has the ID %d, and a deleted one had %d", user.ID, f.deletedUser.ID)
	}
	key, err := target.Keys.Create(t.Context(), audit.Server(),
		auth.Key{Account: user, Scope: auth.ScopeRead}, []byte("new"))
	check(t, err)
	if key.ID <= f.deletedKey.ID {
		t.Errorf("a new key has the ID %d, and a deleted one had %d", key.ID, f.deletedKey.ID)
	}

	// Every sequence in the schema must be ahead of all values in its column.
	serialColumns := f.rawTarget.rows(`
		SELECT table_name, column_name FROM information_schema.columns
		WHERE pg_get_serial_sequence(table_schema || '.' || table_name, column_name) IS NOT NULL
			AND table_schema = current_schema()`)
	for _, serialColumn := range serialColumns {
		table, column, _ := strings.Cut(serialColumn, " ")
		if table == "users" {
			continue // The IDs of users come from the clock.
		}
		reissued := f.rawTarget.rows(fmt.Sprintf(
			`SELECT %[2]s FROM %[1]s WHERE %[2]s >= (SELECT nextval(pg_get_serial_sequence('%[1]s', '%[2]s')))`,
			table, column))
		if len(reissued) > 0 {
			t.Errorf("the sequence of %s would issue %s again", table, reissued)
		}
	}
}

func TestCopyRejectsAUsedTargetAndLeavesItUnchanged(t *testing.T) {
	waysToUseTarget := map[string]func(f *copyFixture, target *sqldb.DB){
		"a user": func(f *copyFixture, target *sqldb.DB) {
			addUser(f.t, target, "bea", auth.RoleAdmin)
		},
		"a link": func(f *copyFixture, target *sqldb.DB) {
			dbtest.Create(f.t, target, dbtest.NewLink(link.Generated, "other00"))
		},
		"an earlier copy": func(f *copyFixture, _ *sqldb.DB) {
			check(f.t, f.copy(f.t.Context(), ignoreProgress))
		},
	}
	for name, useTarget := range waysToUseTarget {
		t.Run(name, func(t *testing.T) {
			f := newCopyFixture(t, 0)
			useTarget(f, dbtest.OpenPostgres(t, f.targetConfig))
			before := f.contents(f.rawTarget)

			err := f.copy(t.Context(), ignoreProgress)
			if err == nil || !strings.Contains(err.Error(), "already holds data") {
				t.Errorf("Copy: %v; want an error about the target's data", err)
			}
			f.wantInTarget(before)
		})
	}
}

func TestFailedCopyLeavesTheTargetReusable(t *testing.T) {
	f := newCopyFixture(t, 0)
	dbtest.OpenPostgres(t, f.targetConfig)
	unused := f.contents(f.rawTarget)

	for table := range unused {
		if table == "ownerless_links" { // The target's triggers fill it, so it has no step of its own.
			continue
		}
		ctx, cancel := context.WithCancel(t.Context())
		err := f.copy(ctx, func(p sqldb.CopyProgress) {
			if p.Table == table {
				cancel()
			}
		})
		cancel()
		if err == nil {
			t.Fatalf("a copy that was interrupted after %s succeeded", table)
		}
		f.wantInTarget(unused)
	}

	// PostgreSQL's text cannot hold a NUL character.
	dbtest.Exec(t, f.sourcePath, `UPDATE links SET title = char(0) WHERE code = 'AbCdEfG'`)
	err := f.copy(t.Context(), ignoreProgress)
	if err == nil || !strings.Contains(err.Error(), "copy links") {
		t.Fatalf("Copy: %v; want an error that names the table", err)
	}
	f.wantInTarget(unused)

	dbtest.Exec(t, f.sourcePath, `UPDATE links SET title = '' WHERE code = 'AbCdEfG'`)
	check(t, f.copy(t.Context(), ignoreProgress))
	f.wantInTarget(f.contents(f.rawSource))
}

func TestCopyLeavesOutTheTablesOfSQLiteAndItsTools(t *testing.T) {
	f := newCopyFixture(t, 0)
	dbtest.Exec(t, f.sourcePath, `ANALYZE; CREATE TABLE _litestream_seq (id INTEGER PRIMARY KEY, seq INTEGER)`)
	check(t, f.copy(t.Context(), ignoreProgress))
	f.wantInTarget(f.contents(f.rawSource))
}

func TestCopyReportsProgressWithinALargeTable(t *testing.T) {
	const rows = 60_000
	f := newCopyFixture(t, 0)
	dbtest.Exec(t, f.sourcePath, `
		DELETE FROM link_totals;
		WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < `+strconv.Itoa(rows)+`)
		INSERT INTO link_totals (link_id, clicks) SELECT n, n FROM numbers`)

	var reports []int64
	check(t, f.copy(t.Context(), func(p sqldb.CopyProgress) {
		if p.Table == "link_totals" && p.Total == rows {
			reports = append(reports, p.Done)
		}
	}))
	if len(reports) < 2 || reports[0] >= rows || reports[len(reports)-1] != rows {
		t.Errorf("the reports were at %d of %d rows; want one on the way and one at the end", reports, rows)
	}
}

func TestCopyAddsQueuedTotals(t *testing.T) {
	source := dbtest.Open(t)
	links := createManyLinks(t, source)
	var clicks []click.Click
	for _, l := range links {
		clicks = append(clicks, click.Click{Route: &l.Route, At: noon.Unix()})
	}
	source.SetBusy(true)
	dbtest.Record(t, source, clicks)

	target := dbtest.OpenPostgres(t, sqldb.Postgres{URL: servers.Postgres(t)})
	check(t, sqldb.Copy(t.Context(), source, target, ignoreProgress))
	for _, l := range links {
		copied, err := target.Links.FindByID(t.Context(), l.ID)
		check(t, err)
		if copied.Clicks != 1 || !copied.LastClickedAt.Equal(noon) {
			t.Fatalf("the copy is %+v; want one click at noon", copied)
		}
	}
	wantRowCount(t, target, unboundedTotals, 0)
}

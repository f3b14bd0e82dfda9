package sqldb_test

import (
	"reflect"
	"runtime"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// TestOnUnusualPostgreSQL runs some tests again on a database with odd defaults and an odd collation, both directly and
// through a pooler. dbtest.Each knows this test by its name.
func TestOnUnusualPostgreSQL(t *testing.T) {
	for _, test := range []func(*testing.T){
		TestLinkIsReadAsCreated,
		TestConcurrentEditsAllTakeEffect,
		TestSearchIsLiteralAndIgnoresCase,
		TestImportChecksCodesAgainstStoredLinksAndItsOwn,
		TestBusyDayIsReadFromADailyRollupThatIsNeverStale,
		TestTextIsOrderedByItsBytesAndStoredUnchanged,
	} {
		funcName := runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()
		_, name, _ := strings.Cut(funcName, ".Test")
		t.Run(name, test)
	}
}

func TestTextIsOrderedByItsBytesAndStoredUnchanged(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		want := []string{"a-c", "ab", "z", "ñ", "短"}
		l := dbtest.NewLink(link.Alias, "tagged")
		l.Tags = want
		dbtest.Create(t, db, l)
		got, err := db.Tags.Names(t.Context(), auth.AllOwners(), "", 10)
		check(t, err)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("the tags are %q; want %q", got, want)
		}
	})
}

func TestSettingsHoldWhateverTheDefaultsAre(t *testing.T) {
	url := dbtest.UnusualPostgres(t)
	urls := map[string]string{
		"direct":           url,
		"transaction mode": servers.OwnPooler(t, url).URL,
		"session mode":     servers.OwnPooler(t, url, "pool_mode=session").URL,
	}
	for name, url := range urls {
		t.Run(name, func(t *testing.T) {
			db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
			wantSetting(t, db, "synchronous_commit", "on")
			wantSetting(t, db, "transaction_isolation", "read committed")
			wantSetting(t, db, "client_encoding", "UTF8")
			wantSetting(t, db, "standard_conforming_strings", "on")
			wantSetting(t, db, "array_nulls", "on")
			wantSetting(t, db, "statement_timeout", "0")
			wantSetting(t, db, "lock_timeout", "0")
			wantSetting(t, db, "idle_in_transaction_session_timeout", "10s")
			wantSetting(t, db, "application_name", "atajo writes")
		})
	}
}

func TestDurableSynchronousCommitIsKept(t *testing.T) {
	url := servers.Postgres(t)
	for _, level := range []string{"local", "remote_write", "remote_apply"} {
		check(t, servers.SetDefaults(t.Context(), url, "synchronous_commit = "+level))
		wantSetting(t, dbtest.OpenPostgres(t, sqldb.Postgres{URL: url}), "synchronous_commit", level)
	}
}

func wantSetting(t *testing.T, db *sqldb.DB, name, want string) {
	t.Helper()
	alone, inTransaction, err := db.Setting(t.Context(), name)
	check(t, err)
	if alone != want || inTransaction != want {
		t.Errorf("%s is %q, and %q in a transaction; want %q", name, alone, inTransaction, want)
	}
}

func TestDatabaseThatCannotHoldAllTextIsRefused(t *testing.T) {
	url := servers.Postgres(t, `TEMPLATE template0 ENCODING 'LATIN1'`)
	_, err := sqldb.OpenPostgres(t.Context(), sqldb.Postgres{URL: url}, sqldb.MayCreate)
	if err == nil || !strings.Contains(err.Error(), "LATIN1") || !strings.Contains(err.Error(), "UTF8") {
		t.Errorf("OpenPostgres: %v; want an error that names both encodings", err)
	}
}

package sqldb_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// The subtests share two servers, and run in order. The last ones promote the standby.
func TestOnlyThePrimaryIsTakenForThePrimary(t *testing.T) {
	primary := servers.OwnPostgres(t, "default_transaction_isolation=serializable")
	first := dbtest.OpenPostgres(t, sqldb.Postgres{URL: primary.URL})
	sale := dbtest.Create(t, first, dbtest.NewLink(link.Alias, "sale"))
	// A standby fails every query that keeps this default.
	check(t, servers.SetDefaults(t.Context(), primary.URL, "default_transaction_isolation = serializable"))
	standby := servers.OwnStandby(t, primary, time.Hour)
	open := func(t *testing.T, url string) *sqldb.DB {
		db, err := sqldb.OpenPostgres(t.Context(), sqldb.Postgres{URL: url}, sqldb.MustExist)
		check(t, err)
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	withHosts := func(hosts ...string) string {
		return strings.Replace(primary.URL, primary.Addr, strings.Join(hosts, ","), 1)
	}

	t.Run("a URL may list the standby first", func(t *testing.T) {
		wantState(t, open(t, withHosts(standby.Addr, primary.Addr)), sqldb.State{})
	})

	t.Run("the replica may be a standby behind a pooler", func(t *testing.T) {
		replica, err := sqldb.OpenReplica(sqldb.Postgres{URL: servers.OwnPooler(t, standby.URL).URL})
		check(t, err)
		defer replica.Close()
		for range 2 {
			routes, err := replica.Routes.Read(t.Context(), []link.Key{sale.Key()})
			if err != nil || len(routes.Found) != 1 {
				t.Errorf("found %v, %v; want the link", routes.Found, err)
			}
		}
	})

	t.Run("a pooler's server changes under an open connection", func(t *testing.T) {
		proxy := servers.OwnProxy(t, primary.URL)
		db := open(t, servers.OwnPooler(t, proxy.URL).URL)
		wantState(t, db, sqldb.State{Pooled: true})
		wantFound(t, db, sale)

		proxy.MoveTo(standby.Addr)
		proxy.Disconnect()
		await(t, "the state is that of the standby", func() bool {
			state, _ := db.State(t.Context())
			return state.Standby
		})
		wantState(t, db, sqldb.State{Standby: true, ReadOnly: true, Pooled: true})
		if _, err := db.Links.Find(t.Context(), link.DefaultDomain, "sale"); errs.KindOf(err) != errs.KindUnavailable {
			t.Errorf("a read from the standby: %v; want an error of the kind unavailable", err)
		}
	})

	t.Run("a host that hangs is passed over", func(t *testing.T) {
		proxy := servers.OwnProxy(t, primary.URL)
		proxyAddr := strings.Split(strings.Split(proxy.URL, "@")[1], "/")[0]
		db := open(t, withHosts(proxyAddr, primary.Addr)+"&connect_timeout=600")
		check(t, standby.Hang())
		defer func() { check(t, standby.Resume()) }()
		proxy.MoveTo(standby.Addr)
		proxy.Disconnect()
		await(t, "a query gets through", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			return db.Ping(ctx) == nil
		})
	})

	t.Run("connections leave a replaced primary that still runs", func(t *testing.T) {
		proxy := servers.OwnProxy(t, primary.URL)
		db := open(t, proxy.URL)
		wantFound(t, db, sale)
		promoter := openRaw(t, "pgx", standby.URL+"&default_transaction_isolation=read%20committed")
		promoter.rows(`SELECT pg_promote()`)
		proxy.MoveTo(standby.Addr)
		wantState(t, db, sqldb.State{}) // This opens the first connection of another pool.

		wantFound(t, db, dbtest.Create(t, db, dbtest.NewLink(link.Alias, "promoted")))
		if rows := promoter.rows(`SELECT key FROM links WHERE key = 'promoted'`); len(rows) != 1 {
			t.Error("the link was stored on the old primary")
		}
	})

	t.Run("a read-only primary is used only if no other accepts writes", func(t *testing.T) {
		check(t, servers.SetDefaults(t.Context(), primary.URL, "default_transaction_read_only = on"))
		wantState(t, open(t, withHosts(primary.Addr, standby.Addr)), sqldb.State{})
		wantState(t, open(t, primary.URL+"&target_session_attrs=read-write"), sqldb.State{ReadOnly: true})
	})
}

func wantState(t *testing.T, db *sqldb.DB, want sqldb.State) {
	t.Helper()
	got, err := db.State(t.Context())
	check(t, err)
	if time.Since(got.Time).Abs() > time.Minute {
		t.Errorf("the server's time is %s", got.Time)
	}
	got.Time = time.Time{}
	if got != want {
		t.Errorf("the state is %+v; want %+v", got, want)
	}
}

package e2e

import (
	"context"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestMigrationGivesWayToTheTransactionsOfRunningNodes(t *testing.T) {
	t.Parallel()
	s := newStorageOn(t, servers.Postgres(t))
	must(t, servers.Restore(t.Context(), s.database, "testdata/formats/1/postgres.dump"))
	db := s.openDB()
	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	defer cancel()

	// A create locks links first, and users when it checks the owner.
	create, err := db.BeginTx(ctx, nil)
	must(t, err)
	_, err = create.Exec(`LOCK links IN ROW EXCLUSIVE MODE`)
	must(t, err)
	n := newSampleNode(s)
	n.process = n.launch()
	eventually(t, "a migration waits for the create", func() bool {
		var waits bool
		must(t, db.QueryRow(`SELECT EXISTS (SELECT FROM pg_locks WHERE relation = 'links'::regclass AND NOT granted
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`).Scan(&waits))
		return waits
	})

	_, err = create.Exec(`SELECT FROM users FOR KEY SHARE`)
	must(t, err)
	_, err = db.ExecContext(ctx, `SELECT FROM links`) // A visit's lookup does not wait for the create to end.
	must(t, err)
	must(t, create.Commit())
	n.awaitServing()
	expectSampleRedirects(n)
}

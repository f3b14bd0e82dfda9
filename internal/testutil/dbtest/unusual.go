package dbtest

import (
	"testing"

	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/servers"
)

// unusualTest begins the names of the tests for which Each calls eachUnusual.
const unusualTest = "TestOnUnusualPostgreSQL/"

// eachUnusual runs test on a database from UnusualPostgres: once directly, and once through a pooler. The pooler has
// only one session, so code that needs a second connection while it holds one never ends.
func eachUnusual(t *testing.T, test func(t *testing.T, db *sqldb.DB)) {
	t.Run("direct", func(t *testing.T) {
		test(t, openPostgres(t, sqldb.Postgres{URL: UnusualPostgres(t)}))
	})
	t.Run("pooled", func(t *testing.T) {
		pooler := servers.OwnPooler(t, UnusualPostgres(t), "default_pool_size=1")
		test(t, openPostgres(t, sqldb.Postgres{URL: pooler.URL, Connections: sqldb.MinConnections}))
	})
}

// UnusualPostgres returns the URL of an empty database whose defaults are all that Atajo does not want. Its collation
// is Turkish, in which "I" is not the capital of "i". It needs PostgreSQL 15 or later.
func UnusualPostgres(t testing.TB) string {
	t.Helper()
	url := servers.Postgres(t, `TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'tr-TR'`)
	err := servers.SetDefaults(t.Context(), url,
		`synchronous_commit = off`,
		`default_transaction_isolation = serializable`,
		`default_transaction_deferrable = on`,
		`client_encoding = LATIN1`,
		`standard_conforming_strings = off`,
		`array_nulls = off`,
		`bytea_output = escape`,
		`extra_float_digits = -10`,
		`DateStyle = 'German, DMY'`,
		`TimeZone = 'Asia/Kathmandu'`,
		`lock_timeout = '1ms'`,
		`statement_timeout = '1min'`,
	)
	if err != nil {
		t.Fatal(err)
	}
	return url
}

package sqldb

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// beginReadCommitted starts a transaction. The stores wait for a lock and then expect to see what its holder wrote,
// which no stricter isolation level allows.
const beginReadCommitted = `BEGIN ISOLATION LEVEL READ COMMITTED`

// setStartupParameters sets what decides how the text of a statement is read, which must be right before any statement
// runs. PgBouncer keeps these two for each client, and rejects most other start-up parameters.
func setStartupParameters(config *pgx.ConnConfig) {
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["standard_conforming_strings"] = "on"
}

// setForSession returns the statements that give a direct connection the settings of the named pool.
func setForSession(poolName string) string {
	return beginReadCommitted + `;
		SET default_transaction_isolation = 'read committed';
		SELECT ` + setConfigCalls(poolName, false) + `;
		COMMIT`
}

// setConfigCalls returns a select list that applies the settings of the named pool, whatever the defaults of the
// server, the database and the role are. If local is true, they last until the end of the transaction.
//
// The formats of output, such as DateStyle and bytea_output, do not matter: values of such types travel in binary.
func setConfigCalls(poolName string, local bool) string {
	var calls []string
	set := func(name, value string) {
		calls = append(calls, fmt.Sprintf(`set_config('%s', '%s', %t)`, name, value, local))
	}

	set("application_name", "atajo "+poolName) // Operators see it in pg_stat_activity.
	set("array_nulls", "on")

	// With "off", a crash loses commits that were acknowledged. Every other value waits for the primary's disk, and is
	// the operator's choice of how long to wait for standbys.
	calls = append(calls, fmt.Sprintf(
		`set_config('synchronous_commit', COALESCE(NULLIF(current_setting('synchronous_commit'), 'off'), 'on'), %t)`,
		local))

	// This keeps a node that freezes inside a transaction from blocking the other nodes.
	set("idle_in_transaction_session_timeout", "10s")
	// Contexts limit how long a request takes. A migration, an export or a copy may take any time.
	set("statement_timeout", "0")
	set("lock_timeout", "0")
	calls = append(calls, fmt.Sprintf( // PostgreSQL has this setting since version 17.
		`CASE WHEN current_setting('transaction_timeout', true) <> '0' `+
			`THEN set_config('transaction_timeout', '0', %t) END`, local))

	set("jit", "off")
	// Only counts gain from a sequential scan, and they use the reads pool. In any other pool, a plan that was made
	// while a table was tiny would keep scanning the table as it grows.
	set("enable_seqscan", strconv.FormatBool(poolName == "reads"))

	// A list must follow the index that its query is written for, whatever the statistics say. A plan for the average
	// owner or tag would read everybody's links to find those of a rare one.
	if poolName == "lists" {
		set("enable_bitmapscan", "off")
		set("enable_hashjoin", "off")
		set("enable_mergejoin", "off")
		set("enable_sort", "off")
		set("enable_material", "off")
		set("max_parallel_workers_per_gather", "0")
		set("plan_cache_mode", "force_custom_plan")
	}
	return strings.Join(calls, ", ")
}

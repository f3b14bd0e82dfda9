// Package sqldb holds all of Atajo's SQL, for both SQLite and PostgreSQL.
//
// The database is the source of truth. Everything else that holds links is a cache, which the change feed keeps
// correct.
//
// # Stores
//
// [OpenSQLite] and [OpenPostgres] return a [DB], which has one store for each subject. A store is declared in the file
// of the same name, and a large one continues in files with the same prefix: [LinkStore] is in links.go and link_*.go.
// Sign-in sessions belong to [TokenStore], in session_tokens.go.
//
// All stores embed one engine. It holds a connection pool for each kind of work (pools.go), and the few pieces of SQL
// that differ between the two databases (dialect.go).
//
// # Transactions
//
// There are three ways to run a transaction:
//
//   - transact is a plain transaction.
//   - withFeedLock serializes the transaction with all others of its kind, on all nodes, and adds the links that it
//     changed to the change feed. Any write that depends on an earlier read uses it.
//   - transactInBackground is for rolling up and pruning clicks, and runs at a lower priority than requests.
//
// No write waits long for a row that another session has locked; row_locks.go says what it does instead.
//
// Creating links, spending limited clicks and checking API keys are frequent, so concurrent calls are combined by a
// batcher (batcher.go).
//
// # Clicks
//
// [ClickStore] records each batch of clicks exactly once. It adds to the links' totals, and appends the details to the
// pending_tallies table. [RollupStore] later adds those details to hourly rollups, which the schema calls tallies.
// The same transaction appends the batch's single clicks to the click log, which is [ClickLogStore].
//
// # Errors
//
// An error that a user can act on has a kind from package errs, and so does an outage of the database. Any other error
// names the step that failed, and is meant for the log.
package sqldb

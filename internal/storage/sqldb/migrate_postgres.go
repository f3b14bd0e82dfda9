package sqldb

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"
)

// migrationLockRetry is how long a node waits before it asks again for the lock that another node migrates under.
const migrationLockRetry = 50 * time.Millisecond

// While a migration waits for a table, the queries of running nodes queue behind it, and it can deadlock with their
// transactions. So it soon gives up, rolls back, and tries again after a pause.
const (
	// tableLockTimeout is below PostgreSQL's deadlock_timeout of 1s, so that the migration leaves a deadlock before
	// PostgreSQL aborts a node's transaction.
	tableLockTimeout = 200 * time.Millisecond
	tableLockPause   = 500 * time.Millisecond
	// Autovacuum gives up a table only to a session that has waited for deadlock_timeout, so one attempt in
	// attemptsPerLongTimeout waits longer than that.
	longTableLockTimeout   = 1500 * time.Millisecond
	attemptsPerLongTimeout = 20

	// pgDeadlockDetected is a PostgreSQL error code (SQLSTATE).
	pgDeadlockDetected = "40P01"
)

// postgresMigrator migrates a PostgreSQL database, on any number of nodes at once.
//
// goose would hold a session's lock across its transactions, which a pooler does not allow. Here each migration is one
// transaction, which takes the lock and only then decides which migration is due. A file is sent as it is, so it can
// have neither a Down section nor a statement that must run outside a transaction.
type postgresMigrator struct {
	db         *DB
	sources    []*goose.Source // in ascending order
	versions   database.Store
	partitions int
}

// migratePostgres applies the migrations that the database lacks. A new database gets the given number of partitions.
func (db *DB) migratePostgres(ctx context.Context, partitions int) error {
	provider, err := db.newMigrationProvider()
	if err != nil {
		return err
	}
	store, err := database.NewStore(db.dialect.goose, versionTable)
	if err != nil {
		return err
	}
	m := postgresMigrator{db: db, sources: provider.ListSources(), versions: store, partitions: partitions}
	return m.run(ctx)
}

func (m postgresMigrator) run(ctx context.Context) error {
	failedAttempts := 0
	for {
		// A database that is up to date is neither locked nor written to, so a node can start while it is read-only.
		current, err := m.currentVersion(ctx, m.db.writes)
		if err != nil {
			return wrap("read schema version", err)
		}
		if latest := m.sources[len(m.sources)-1].Version; current >= latest {
			return checkNotNewer(current, latest)
		}

		var locked bool
		err = m.db.transact(ctx, m.db.writes, func(tx transaction) error {
			// Waiting for the lock on the server would keep one of a pooler's few sessions from other nodes.
			row := tx.QueryRowContext(ctx, `SELECT pg_try_advisory_xact_lock($1, 0)`, lockClassSetUp)
			if err := row.Scan(&locked); err != nil || !locked {
				return err
			}
			if err := setTableLockTimeout(ctx, tx, failedAttempts); err != nil {
				return err
			}
			return m.applyNext(ctx, tx)
		})
		switch {
		case isLockTimeout(err) || postgresCode(err) == pgDeadlockDetected:
			failedAttempts++
			err = pauseMigration(ctx, tableLockPause, "wait for a transaction that uses a table to be migrated")
		case err != nil:
			err = wrap("migrate", err)
		case !locked:
			err = pauseMigration(ctx, migrationLockRetry, "wait for another node to migrate")
		default:
			failedAttempts = 0
		}
		if err != nil {
			return err
		}
	}
}

// setTableLockTimeout limits how long a migration waits for each lock, until tx ends.
func setTableLockTimeout(ctx context.Context, tx transaction, failedAttempts int) error {
	timeout := tableLockTimeout
	if (failedAttempts+1)%attemptsPerLongTimeout == 0 {
		timeout = longTableLockTimeout
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf(`SET LOCAL lock_timeout = %d`, timeout.Milliseconds()))
	return err
}

// pauseMigration waits for a duration. If the context ends first, its error names the step.
func pauseMigration(ctx context.Context, pause time.Duration, step string) error {
	select {
	case <-ctx.Done():
		return wrap(step, ctx.Err())
	case <-time.After(pause):
		return nil
	}
}

// noVersionTable is the schema version of a database that does not even have the table of versions.
const noVersionTable = -1

func (m postgresMigrator) currentVersion(ctx context.Context, q querier) (int64, error) {
	exists, err := scanValue[bool](q.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1)`, versionTable))
	if err != nil || !exists {
		return noVersionTable, err
	}
	return m.versions.GetLatestVersion(ctx, q)
}

// applyNext applies the first migration that the database lacks, if there is one. tx must hold the lock.
func (m postgresMigrator) applyNext(ctx context.Context, tx transaction) error {
	current, err := m.currentVersion(ctx, tx)
	if err != nil {
		return err
	}
	if current == noVersionTable {
		if err := m.versions.CreateVersionTable(ctx, tx); err != nil {
			return err
		}
		return m.versions.Insert(ctx, tx, database.InsertRequest{Version: 0})
	}

	for _, source := range m.sources {
		if source.Version <= current {
			continue
		}
		if err := m.apply(ctx, tx, source); err != nil {
			return fmt.Errorf("version %d: %w", source.Version, err)
		}
		return m.versions.Insert(ctx, tx, database.InsertRequest{Version: source.Version})
	}
	return nil
}

func (m postgresMigrator) apply(ctx context.Context, tx transaction, source *goose.Source) error {
	if source.Type == goose.TypeGo {
		return goMigrations()[source.Version](ctx, tx.Tx)
	}
	statements, err := fs.ReadFile(migrations, path.Join(m.db.dialect.migrationsDir, source.Path))
	if err != nil {
		return err
	}
	// The first migration reads this setting.
	_, err = tx.ExecContext(ctx, `SELECT set_config('atajo.partitions', $1, true)`, strconv.Itoa(m.partitions))
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, string(statements))
	return err
}

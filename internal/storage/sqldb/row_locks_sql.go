package sqldb

import (
	"context"
	"fmt"
	"time"
)

// These are the first halves of the keys of advisory locks, beside those in postgres.go.
const (
	lockClassClickLimit = 0x41544b00 + iota
	lockClassTotals
	lockClassMovedRollups
	lockClassReports
)

// lockDialect is the part of a dialect that keeps writes from waiting for locked rows; see row_locks.go.
//
// Its conditions are always true, and are there for their side effects. As part of a statement, they cost no round
// trip. A timeout that one sets lasts until the transaction ends.
type lockDialect struct {
	// hasRowLocks is false if the database runs one write transaction at a time.
	hasRowLocks bool

	// limitLockWait is a condition that applies rowLockTimeout.
	limitLockWait string
	// unlimitedLockWait is a condition that removes any limit, for a lock that only nodes take.
	unlimitedLockWait string
	// lockClickLimit is limitLockWait for a statement on the row in link_limits whose link has the ID $1. It first
	// waits, without a timeout, for other transactions that have used it on that link. So nodes take turns on a busy
	// link, and only another program's lock makes them time out.
	lockClickLimit string
	// insertRow follows the columns of an INSERT. It inserts one row with the values %s, and applies rowLockTimeout.
	insertRow string
	// skipLocked ends a SELECT. It locks the rows, and leaves out those that another transaction has locked.
	skipLocked string
	// skipUnreferable is skipLocked with the weaker lock that the check of a foreign key takes.
	skipUnreferable string
	// forShare ends a SELECT. It keeps other transactions from changing the rows, and waits for those that have.
	forShare string
}

func sqliteLockDialect() lockDialect {
	return lockDialect{
		limitLockWait:     `TRUE`,
		unlimitedLockWait: `TRUE`,
		lockClickLimit:    `TRUE`,
		insertRow:         `VALUES (%s)`,
	}
}

func postgresLockDialect() lockDialect {
	waitForOtherNodes := fmt.Sprintf(`
		FROM (SELECT pg_advisory_xact_lock(%d, ($1::bigint & 2147483647)::integer)
			FROM set_config('lock_timeout', '0', TRUE) OFFSET 0) turn`, lockClassClickLimit)
	return lockDialect{
		hasRowLocks:       true,
		limitLockWait:     lockTimeoutCondition(rowLockTimeout, ""),
		unlimitedLockWait: lockTimeoutCondition(0, ""),
		lockClickLimit:    lockTimeoutCondition(rowLockTimeout, waitForOtherNodes),
		insertRow:         `SELECT %s WHERE ` + lockTimeoutCondition(rowLockTimeout, ""),
		skipLocked:        ` FOR UPDATE SKIP LOCKED`,
		skipUnreferable:   ` FOR KEY SHARE SKIP LOCKED`,
		forShare:          ` FOR SHARE`,
	}
}

// lockTimeoutCondition returns a condition for PostgreSQL that evaluates the FROM clause from, which may be empty, and
// then sets the transaction's lock_timeout. It is a subquery so that it runs once, and not for each row.
func lockTimeoutCondition(timeout time.Duration, from string) string {
	return fmt.Sprintf(`(SELECT set_config('lock_timeout', '%d', TRUE) %s) IS NOT NULL`, timeout.Milliseconds(), from)
}

// awaitAdvisoryLock takes an exclusive lock until the transaction ends, and then applies backgroundLockTimeout. It
// waits without a timeout, because only nodes take these locks, and only briefly. On SQLite it does nothing.
func awaitAdvisoryLock(ctx context.Context, tx transaction, class, key int) error {
	if !tx.dialect.hasRowLocks {
		return nil
	}
	const from = `FROM (SELECT pg_advisory_xact_lock($1, $2) FROM set_config('lock_timeout', '0', TRUE) OFFSET 0) turn`
	_, err := tx.ExecContext(ctx, `SELECT `+lockTimeoutCondition(backgroundLockTimeout, from), class, key)
	return err
}

// oneRow returns insertRow with the given values.
func (d lockDialect) oneRow(values string) string { return fmt.Sprintf(d.insertRow, values) }

package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"atajo/internal/core/errs"
)

const (
	// pgForeignKeyViolation and pgUniqueViolation are PostgreSQL error codes (SQLSTATE).
	pgForeignKeyViolation = "23503"
	pgUniqueViolation     = "23505"
	// sqlitePrimaryCodeMask reduces an extended result code of SQLite to its primary result code.
	sqlitePrimaryCodeMask = 0xff
)

// errAccountRace means that one transaction has deleted an account while another made a row that refers to it.
var errAccountRace = errs.Conflict("", "a user was deleted or given a link meanwhile; try again")

// wrap prefixes err with the name of the step that failed, and returns nil for nil. An error that already has a kind is
// returned unchanged. A timeout or an outage gets errs.KindUnavailable, so that callers can tell it from a bug.
func wrap(step string, err error) error {
	switch {
	case err == nil:
		return nil
	case errs.KindOf(err) != 0:
		return err
	case isTimeout(err):
		return fmt.Errorf("%s: %w: %w", step, errs.Unavailable("the database did not answer in time"), err)
	case postgresCode(err) == pgLockNotAvailable:
		return fmt.Errorf("%s: %w: %w", step, ErrLocked, err)
	case isForeignKeyViolation(err): // Every foreign key that a request can violate refers to a user.
		return errAccountRace
	case isSQLiteOutage(err), isPostgresOutage(err):
		return fmt.Errorf("%s: %w: %w", step, errs.Unavailable("the database is not available"), err)
	default:
		return fmt.Errorf("%s: %w", step, err)
	}
}

// isTimeout reports whether err was caused by the end of a context, which also rolls back its transaction.
func isTimeout(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) || errors.Is(err, sql.ErrTxDone)
}

// RefusesWrites reports whether a write failed because the database is read-only or its disk is full. Unlike an
// outage, that lasts until an operator acts, and reads work meanwhile.
func RefusesWrites(err error) bool {
	const pgReadOnlyTransaction, pgDiskFull = "25006", "53100"
	switch sqliteCode(err) & sqlitePrimaryCodeMask {
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_FULL:
		return true
	}
	code := postgresCode(err)
	return code == pgReadOnlyTransaction || code == pgDiskFull || sqliteCode(err) == sqlite3.SQLITE_IOERR_WRITE
}

func isForeignKeyViolation(err error) bool {
	return postgresCode(err) == pgForeignKeyViolation || sqliteCode(err) == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY
}

// sqliteCode returns the extended result code of err, or 0 if it is not an error from SQLite.
func sqliteCode(err error) int {
	if sqliteErr, ok := errors.AsType[*sqlite.Error](err); ok {
		return sqliteErr.Code()
	}
	return 0
}

func isSQLiteOutage(err error) bool {
	switch sqliteCode(err) & sqlitePrimaryCodeMask {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR,
		sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_INTERRUPT:
		return true
	default:
		return false
	}
}

// postgresCode returns the SQLSTATE of err, or "" if it is not an error from a PostgreSQL server.
func postgresCode(err error) string {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pgErr.Code
	}
	return ""
}

func isPostgresOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	code := postgresCode(err)
	if code == "" {
		return isLostConnection(err)
	}
	// The first two characters of a SQLSTATE are its class.
	switch code[:2] {
	case "08", // connection exception
		"25", // invalid transaction state, such as read-only after a failover
		"40", // transaction rollback
		"53", // insufficient resources
		"57", // operator intervention
		"58": // system error
		return true
	default:
		return false
	}
}

func isLostConnection(err error) bool {
	if _, ok := errors.AsType[net.Error](err); ok {
		return true
	}
	return pgconn.SafeToRetry(err) ||
		errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) ||
		errors.Is(err, io.ErrUnexpectedEOF)
}

// lastConnectError reduces a failure to connect to the cause of its last attempt. The driver reports one cause for each
// address and TLS mode that it tried.
func lastConnectError(err error) error {
	for {
		switch wrapper := err.(type) { //nolint:errorlint // This loop does the unwrapping itself.
		case interface{ Unwrap() []error }:
			causes := wrapper.Unwrap()
			err = causes[len(causes)-1]
		case *pgconn.ConnectError:
			err = wrapper.Unwrap()
		default:
			return err
		}
	}
}

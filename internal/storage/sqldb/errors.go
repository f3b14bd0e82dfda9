package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"atajo/internal/core/errs"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// wrap names the step in which err arose, if it did. An error that may pass by
// itself gets errs.CauseUnavailable, so that callers can tell it from a bug.
func wrap(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errs.KindOf(err) != 0:
		return err
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled), errors.Is(err, sql.ErrTxDone):
		return fmt.Errorf("%s: %w: %w", name, errs.Unavailable("the database did not answer in time"), err)
	case postgresCode(err) == "23503", sqliteCode(err) == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY:
		return errs.Conflict("", "a user was deleted or given a link meanwhile; try again")
	case sqliteOutage(err), postgresOutage(err):
		return fmt.Errorf("%s: %w: %w", name, errs.Unavailable("the database is not available"), err)
	default:
		return fmt.Errorf("%s: %w", name, err)
	}
}

func sqliteCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return 0
}

func sqliteOutage(err error) bool {
	switch sqliteCode(err) & 0xff { // the primary result code
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR,
		sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_INTERRUPT:
		return true
	default:
		return false
	}
}

func postgresCode(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

func postgresOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if code := postgresCode(err); code != "" {
		// The classes: connection, transaction state (such as read-only, after
		// a failover), rollback, resources, operator's action, and system.
		return slices.Contains([]string{"08", "25", "40", "53", "57", "58"}, code[:2])
	}
	_, network := errors.AsType[net.Error](err)
	return network || pgconn.SafeToRetry(err) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// innermost returns the last of the causes of a failure to connect. The driver
// lists one for each address and TLS mode that it tried.
func innermost(err error) error {
	for {
		switch e := err.(type) { //nolint:errorlint // walks the tree by itself
		case interface{ Unwrap() []error }:
			err = e.Unwrap()[len(e.Unwrap())-1]
		case *pgconn.ConnectError:
			err = e.Unwrap()
		default:
			return err
		}
	}
}

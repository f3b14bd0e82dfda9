package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"atajo/internal/link"
)

// step names the step in which err arose, if it did. An error that may pass by
// itself gets link.CauseUnavailable, so that callers can tell it from a bug.
func step(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case link.CauseOf(err) != 0:
		return err
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled), errors.Is(err, sql.ErrTxDone):
		return fmt.Errorf("%s: %w: %w", name, link.Unavailable("the database did not answer in time"), err)
	case sqliteOutage(err):
		return fmt.Errorf("%s: %w: %w", name, link.Unavailable("the database is not available"), err)
	default:
		return fmt.Errorf("%s: %w", name, err)
	}
}

func sqliteOutage(err error) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false
	}
	switch e.Code() & 0xff { // the primary result code
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR,
		sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_INTERRUPT:
		return true
	default:
		return false
	}
}

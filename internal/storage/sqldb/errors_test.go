package sqldb

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"testing"

	"atajo/internal/core/errs"

	"github.com/jackc/pgx/v5/pgconn"
)

// Which of these a dying server causes depends on the instant of its death.
func TestEveryWayToLoseAConnectionIsAnOutage(t *testing.T) {
	for _, err := range []error{pgconn.ErrConnClosed, driver.ErrBadConn, sql.ErrConnDone, io.ErrUnexpectedEOF, &pgconn.PgError{Code: "57P01"}} {
		if errs.KindOf(wrap("begin", err)) != errs.KindUnavailable {
			t.Errorf("%q is not taken for an outage", err)
		}
	}
	if errs.KindOf(wrap("begin", errors.New("a bug"))) == errs.KindUnavailable {
		t.Error("a bug is taken for an outage")
	}
}

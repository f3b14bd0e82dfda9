package store

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"atajo/internal/link"
)

// Which of these a dying server causes depends on the instant of its death.
func TestEveryWayToLoseAConnectionIsAnOutage(t *testing.T) {
	for _, err := range []error{pgconn.ErrConnClosed, driver.ErrBadConn, sql.ErrConnDone, io.ErrUnexpectedEOF, &pgconn.PgError{Code: "57P01"}} {
		if link.CauseOf(step("begin", err)) != link.CauseUnavailable {
			t.Errorf("%q is not taken for an outage", err)
		}
	}
	if link.CauseOf(step("begin", errors.New("a bug"))) == link.CauseUnavailable {
		t.Error("a bug is taken for an outage")
	}
}

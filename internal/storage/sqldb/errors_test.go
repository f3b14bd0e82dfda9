package sqldb

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"atajo/internal/core/errs"
)

func TestEveryWayToLoseAConnectionIsAnOutage(t *testing.T) {
	// Which of these errors a server causes when it stops depends on the exact moment.
	connectionErrors := []error{
		pgconn.ErrConnClosed,
		driver.ErrBadConn,
		sql.ErrConnDone,
		io.ErrUnexpectedEOF,
		&pgconn.PgError{Code: "57P01"}, // admin_shutdown
	}
	for _, err := range connectionErrors {
		if errs.KindOf(wrap("begin", err)) != errs.KindUnavailable {
			t.Errorf("%q is not treated as an outage", err)
		}
	}
}

func TestUnknownErrorIsNotAnOutage(t *testing.T) {
	if errs.KindOf(wrap("begin", errors.New("a bug"))) == errs.KindUnavailable {
		t.Error("a bug is treated as an outage")
	}
}

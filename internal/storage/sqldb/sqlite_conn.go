package sqldb

import (
	"context"
	"database/sql/driver"
	"fmt"
	"time"

	"modernc.org/sqlite"

	"atajo/internal/lib/pace"
)

const (
	// maxKeptStatements is well above the number of statements in common use.
	maxKeptStatements = 256
	// lockPatience is the longest wait for a lock that another process holds.
	lockPatience = 10 * time.Second
	// briefLockWait is enough for a look-up to end.
	briefLockWait = 10 * time.Millisecond
)

// noLockWait is the key of a context whose statement waits only for briefLockWait.
type noLockWait struct{}

// sqliteConnector opens connections that keep their prepared statements, as
// PostgreSQL's driver does by itself. Parsing costs SQLite more than running
// most of our statements.
type sqliteConnector struct {
	name string
	// brief says that every statement is short, and so runs to its end.
	// Watching a context costs more than such a statement does.
	brief bool
	// writes says that statements may have to wait for the lock.
	writes bool
}

func (sqliteConnector) Driver() driver.Driver { return &sqlite.Driver{} }

func (c sqliteConnector) Connect(context.Context) (driver.Conn, error) {
	// pause() is true, and lets a long statement give way to requests.
	own, pacer := &sqlite.Driver{}, pace.NewLowPriority()
	own.MustRegisterScalarFunction("pause", 0, func(*sqlite.FunctionContext, []driver.Value) (driver.Value, error) {
		pacer.Step()
		return true, nil
	})
	conn, err := own.Open(c.name)
	if err != nil {
		return nil, err
	}
	return &keepingConn{
		sqliteConn: conn.(sqliteConn), brief: c.brief, writes: c.writes, patience: lockPatience, kept: map[string]sqliteStmt{},
	}, nil
}

type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.SessionResetter
	driver.Validator
}

type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// keepingConn must not run a query while rows of the same query are open.
type keepingConn struct {
	sqliteConn
	brief, writes bool
	patience      time.Duration // SQLite's busy_timeout
	kept          map[string]sqliteStmt
}

// heedDeadline makes a wait for the lock end with ctx, to the second. Nothing
// else cuts that wait short.
func (c *keepingConn) heedDeadline(ctx context.Context) error {
	if !c.writes {
		return nil
	}
	patience := lockPatience
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline).Truncate(time.Second)+time.Second)
	}
	if ctx.Value(noLockWait{}) != nil {
		patience = briefLockWait
	}
	if patience == c.patience {
		return nil
	}
	_, err := c.sqliteConn.ExecContext(context.Background(), fmt.Sprintf(`PRAGMA busy_timeout = %d`, patience.Milliseconds()), nil)
	if err == nil {
		c.patience = patience
	}
	return err
}

func (c *keepingConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	if err := c.heedDeadline(ctx); err != nil {
		return nil, err
	}
	return c.sqliteConn.BeginTx(ctx, opts)
}

// statement returns driver.ErrSkip when there is no room to keep the
// statement, and database/sql then prepares it for a single use.
func (c *keepingConn) statement(ctx context.Context, query string) (sqliteStmt, error) {
	if err := c.heedDeadline(ctx); err != nil {
		return nil, err
	}
	if stmt, ok := c.kept[query]; ok {
		return stmt, nil
	}
	if len(c.kept) == maxKeptStatements {
		return nil, driver.ErrSkip
	}
	stmt, err := c.Prepare(query)
	if err != nil {
		return nil, err
	}
	c.kept[query] = stmt.(sqliteStmt)
	return c.kept[query], nil
}

func (c *keepingConn) watched(ctx context.Context) context.Context {
	if c.brief {
		return context.Background()
	}
	return ctx
}

func (c *keepingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(c.watched(ctx), args)
}

func (c *keepingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(c.watched(ctx), args)
}

func (c *keepingConn) Close() error {
	for _, stmt := range c.kept {
		_ = stmt.Close() // only repeats the error of its last run
	}
	return c.sqliteConn.Close()
}

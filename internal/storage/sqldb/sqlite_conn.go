package sqldb

import (
	"context"
	"database/sql/driver"
	"fmt"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
)

const (
	// maxCachedStatements bounds the prepared statements of one connection. Far fewer than this are in common use.
	maxCachedStatements = 256
	// defaultBusyTimeout is the longest wait for a lock that another process holds.
	defaultBusyTimeout = 10 * time.Second
	// shortBusyTimeout is just long enough for a redirect's lookup to release its lock.
	shortBusyTimeout = 10 * time.Millisecond

	// A commit that leaves this many pages in the write-ahead log copies them into the database. Large checkpoints
	// write less in all, but on a busy core each would hold up the other writes for a tenth of a second.
	checkpointPages     = 4000
	busyCheckpointPages = 1000
)

type shortBusyTimeoutKey struct{}

// withShortBusyTimeout returns a context whose statements on the write connection wait only shortBusyTimeout for locks.
func withShortBusyTimeout(ctx context.Context) context.Context {
	return context.WithValue(ctx, shortBusyTimeoutKey{}, true)
}

// sqliteConnector opens connections that cache their prepared statements, as PostgreSQL's driver does by itself. For
// most statements in this package, SQLite takes longer to parse them than to run them.
type sqliteConnector struct {
	dsn string
	// shortStatements promises that every statement is quick. Such a statement is not interrupted when its context
	// ends, because watching the context would cost more than the statement does.
	shortStatements bool
	// writes is true if statements may have to wait for the write lock.
	writes bool
	// serverIsBusy chooses the size of checkpoints. It is needed only if writes is true.
	serverIsBusy *atomic.Bool
}

// Driver implements driver.Connector.
func (sqliteConnector) Driver() driver.Driver { return &sqlite.Driver{} }

// Connect implements driver.Connector.
func (c sqliteConnector) Connect(context.Context) (driver.Conn, error) {
	if err := registerZeroingVFS(); err != nil {
		return nil, err
	}
	conn, err := c.Driver().Open(c.dsn)
	if err != nil {
		return nil, err
	}
	return &cachingConn{
		sqliteConn:  conn.(sqliteConn),
		config:      c,
		busyTimeout: defaultBusyTimeout,
		statements:  map[string]sqliteStmt{},
	}, nil
}

// sqliteConn lists the interfaces of the driver's connection that cachingConn uses or passes on to database/sql.
type sqliteConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ExecerContext
	driver.SessionResetter
	driver.Validator
}

// sqliteStmt lists the interfaces of the driver's prepared statement that cachingConn uses.
type sqliteStmt interface {
	driver.Stmt
	driver.StmtExecContext
	driver.StmtQueryContext
}

// cachingConn is a SQLite connection that prepares each statement once. Because all runs of a query share one prepared
// statement, a query must not be run again while rows from it are still open on the same connection.
type cachingConn struct {
	sqliteConn
	config sqliteConnector

	busyTimeout     time.Duration         // the current value of the busy_timeout pragma
	checkpointPages int                   // the value that the wal_autocheckpoint pragma was last given
	statements      map[string]sqliteStmt // by their SQL
}

// BeginTx implements driver.ConnBeginTx.
func (c *cachingConn) BeginTx(ctx context.Context, opts driver.TxOptions) (driver.Tx, error) {
	if err := c.setBusyTimeout(ctx); err != nil {
		return nil, err
	}
	if err := c.setCheckpointPages(); err != nil {
		return nil, err
	}
	return c.sqliteConn.BeginTx(ctx, opts)
}

// ExecContext implements driver.ExecerContext.
func (c *cachingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	stmt, err := c.prepareCached(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.ExecContext(c.statementContext(ctx), args)
}

// QueryContext implements driver.QueryerContext.
func (c *cachingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	stmt, err := c.prepareCached(ctx, query)
	if err != nil {
		return nil, err
	}
	return stmt.QueryContext(c.statementContext(ctx), args)
}

// Close implements driver.Conn.
func (c *cachingConn) Close() error {
	for _, stmt := range c.statements {
		_ = stmt.Close() // Its error only repeats that of the statement's last run.
	}
	return c.sqliteConn.Close()
}

// prepareCached returns the prepared statement for a query, ready to run under ctx. When the cache is full it returns
// driver.ErrSkip, which makes database/sql prepare the statement for a single use.
func (c *cachingConn) prepareCached(ctx context.Context, query string) (sqliteStmt, error) {
	if err := c.setBusyTimeout(ctx); err != nil {
		return nil, err
	}
	if stmt, ok := c.statements[query]; ok {
		return stmt, nil
	}
	if len(c.statements) == maxCachedStatements {
		return nil, driver.ErrSkip
	}
	prepared, err := c.Prepare(query)
	if err != nil {
		return nil, err
	}
	stmt := prepared.(sqliteStmt)
	c.statements[query] = stmt
	return stmt, nil
}

// statementContext returns the context that the driver should watch while it runs a statement.
func (c *cachingConn) statementContext(ctx context.Context) context.Context {
	if c.config.shortStatements {
		return context.Background()
	}
	return ctx
}

// setCheckpointPages fits the size of checkpoints to the server's load.
func (c *cachingConn) setCheckpointPages() error {
	if !c.config.writes {
		return nil
	}
	pages := checkpointPages
	if c.config.serverIsBusy.Load() {
		pages = busyCheckpointPages
	}
	if pages == c.checkpointPages {
		return nil
	}
	pragma := fmt.Sprintf(`PRAGMA wal_autocheckpoint = %d`, pages)
	if _, err := c.sqliteConn.ExecContext(context.Background(), pragma, nil); err != nil {
		return err
	}
	c.checkpointPages = pages
	return nil
}

// setBusyTimeout makes a wait for the write lock end at the deadline of ctx. The busy_timeout pragma is the only way to
// cut that wait short.
func (c *cachingConn) setBusyTimeout(ctx context.Context) error {
	if !c.config.writes {
		return nil
	}
	timeout := busyTimeoutFor(ctx)
	if timeout == c.busyTimeout {
		return nil
	}
	pragma := fmt.Sprintf(`PRAGMA busy_timeout = %d`, timeout.Milliseconds())
	if _, err := c.sqliteConn.ExecContext(context.Background(), pragma, nil); err != nil {
		return err
	}
	c.busyTimeout = timeout
	return nil
}

// busyTimeoutFor returns how long a statement under ctx may wait for a lock. The time until a deadline is rounded up to
// whole seconds, so that the pragma seldom has to change.
func busyTimeoutFor(ctx context.Context) time.Duration {
	if ctx.Value(shortBusyTimeoutKey{}) != nil {
		return shortBusyTimeout
	}
	if deadline, ok := ctx.Deadline(); ok {
		return min(defaultBusyTimeout, time.Until(deadline).Truncate(time.Second)+time.Second)
	}
	return defaultBusyTimeout
}

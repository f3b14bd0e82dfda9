package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// maxDescriptions bounds how many statements a pooledConn remembers the types of.
const maxDescriptions = 512

// pooledConn is a connection through a pooler, which may give each transaction another session, on another server, and
// may share those sessions with other programs. So every transaction begins with a prologue, which applies the pool's
// settings to that transaction only, and checks that the server is not a standby.
//
// A statement outside a transaction gets one of its own. BEGIN, the prologue, the statement and COMMIT are sent
// together, and so take one round trip as they do on a direct connection.
type pooledConn struct {
	inner        *stdlib.Conn // uses no named statements
	pg           *pgconn.PgConn
	prologue     string // a query whose first column says whether the server is a standby
	allowStandby bool

	descriptions map[string]*pgconn.StatementDescription // by the statement's text
}

func newPooledConn(inner *stdlib.Conn, poolName string, allowStandby bool) *pooledConn {
	return &pooledConn{
		inner:        inner,
		pg:           inner.Conn().PgConn(),
		prologue:     `SELECT pg_is_in_recovery(), ` + setConfigCalls(poolName, true),
		allowStandby: allowStandby,
		descriptions: map[string]*pgconn.StatementDescription{},
	}
}

// Conn returns the driver's own connection, which may be used only inside a transaction.
func (c *pooledConn) Conn() *pgx.Conn { return c.inner.Conn() }

// Close implements driver.Conn.
func (c *pooledConn) Close() error { return c.inner.Close() }

// Prepare implements driver.Conn.
func (c *pooledConn) Prepare(string) (driver.Stmt, error) {
	return nil, errors.New("a prepared statement does not work through a pooler")
}

// Begin implements driver.Conn.
func (c *pooledConn) Begin() (driver.Tx, error) {
	return c.BeginTx(context.Background(), driver.TxOptions{})
}

// CheckNamedValue implements driver.NamedValueChecker.
func (c *pooledConn) CheckNamedValue(value *driver.NamedValue) error {
	return c.inner.CheckNamedValue(value)
}

// ResetSession implements driver.SessionResetter.
func (c *pooledConn) ResetSession(ctx context.Context) error { return c.inner.ResetSession(ctx) }

// BeginTx implements driver.ConnBeginTx.
func (c *pooledConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	if options != (driver.TxOptions{}) {
		return nil, errors.New("a transaction through a pooler takes no options")
	}
	if err := c.begin(ctx); err != nil {
		return nil, err
	}
	return pooledTx{ctx: ctx, conn: c}, nil
}

// ExecContext implements driver.ExecerContext.
func (c *pooledConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	if c.inTransaction() {
		return c.inner.ExecContext(ctx, query, args)
	}
	rows, err := c.runAlone(ctx, query, args)
	if err != nil {
		return nil, err
	}
	if err := rows.Close(); err != nil {
		return nil, err
	}
	return driver.RowsAffected(rows.tag.RowsAffected()), nil
}

// QueryContext implements driver.QueryerContext.
func (c *pooledConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	if c.inTransaction() {
		return c.inner.QueryContext(ctx, query, args)
	}
	rows, err := c.runAlone(ctx, query, args)
	if err != nil {
		return nil, err
	}
	return rows, nil
}

func (c *pooledConn) inTransaction() bool { return c.pg.TxStatus() != pgIdle }

// begin starts a transaction, and runs the prologue.
func (c *pooledConn) begin(ctx context.Context) error {
	if c.pg.IsClosed() {
		return driver.ErrBadConn
	}
	results := c.pg.Exec(ctx, beginReadCommitted+"; "+c.prologue)
	if err := c.readPrologue(results); err != nil {
		return c.abort(ctx, err)
	}
	return c.abort(ctx, results.Close())
}

// runAlone runs a statement in a transaction of its own.
func (c *pooledConn) runAlone(ctx context.Context, query string, args []driver.NamedValue) (*pooledRows, error) {
	if c.pg.IsClosed() {
		return nil, driver.ErrBadConn
	}
	description := c.descriptions[query]
	if description == nil {
		var err error
		if description, err = c.beginAndDescribe(ctx, query); err != nil {
			return nil, err
		}
	}

	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	var params pgx.ExtendedQueryBuilder
	if err := params.Build(c.Conn().TypeMap(), description, values); err != nil {
		return nil, c.abort(ctx, err)
	}

	var batch pgconn.Batch
	needsPrologue := !c.inTransaction()
	if needsPrologue {
		batch.ExecParams(beginReadCommitted, nil, nil, nil, nil)
		batch.ExecParams(c.prologue, nil, nil, nil, nil)
	}
	batch.ExecParams(query, params.ParamValues, description.ParamOIDs, params.ParamFormats, params.ResultFormats)
	batch.ExecParams(`COMMIT`, nil, nil, nil, nil)
	results := c.pg.ExecBatch(ctx, &batch)

	if needsPrologue {
		if err := c.readPrologue(results); err != nil {
			return nil, c.abort(ctx, err)
		}
	}
	if !results.NextResult() {
		return nil, c.abort(ctx, closeIncomplete(results))
	}
	return &pooledRows{ctx: ctx, conn: c, results: results, reader: results.ResultReader()}, nil
}

// beginAndDescribe asks for the types of a statement's parameters and columns, and leaves a transaction open. Asking
// takes locks and a snapshot, so it needs the prologue as much as running the statement does.
func (c *pooledConn) beginAndDescribe(ctx context.Context, query string) (*pgconn.StatementDescription, error) {
	if err := c.begin(ctx); err != nil {
		return nil, err
	}
	description, err := c.pg.Prepare(ctx, "", query, nil)
	if err != nil {
		return nil, c.abort(ctx, err)
	}
	if len(c.descriptions) >= maxDescriptions {
		clear(c.descriptions)
	}
	c.descriptions[query] = description
	return description, nil
}

// readPrologue reads the results of BEGIN and the prologue. If it fails, it also closes results.
func (c *pooledConn) readPrologue(results *pgconn.MultiResultReader) error {
	var last *pgconn.Result
	for range 2 {
		if !results.NextResult() {
			return closeIncomplete(results)
		}
		last = results.ResultReader().Read()
	}
	if last.Err != nil || len(last.Rows) != 1 {
		return closeIncomplete(results)
	}
	if isStandby := string(last.Rows[0][0]) == "t"; isStandby && !c.allowStandby {
		// Nothing can have been written, so database/sql may try again. A new connection may reach another host.
		_ = results.Close()
		_ = c.Close()
		return fmt.Errorf("the pooler's server is now a standby: %w", driver.ErrBadConn)
	}
	return nil
}

// closeIncomplete closes results that have ended early, and returns the reason.
func closeIncomplete(results *pgconn.MultiResultReader) error {
	if err := results.Close(); err != nil {
		return err
	}
	return io.ErrUnexpectedEOF
}

// abort returns err. Unless that is nil, it ends any open transaction, so that the pooler gets its session back.
func (c *pooledConn) abort(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	clear(c.descriptions) // A migration may have changed the types.
	_ = c.rollback(ctx)
	return err
}

// rollback ends any open transaction, if necessary by closing the connection.
func (c *pooledConn) rollback(ctx context.Context) error {
	if c.pg.IsClosed() || !c.inTransaction() {
		return nil
	}
	err := c.pg.Exec(ctx, `ROLLBACK`).Close()
	if err != nil {
		_ = c.Close()
	}
	return err
}

// pooledTx is a transaction on a pooledConn.
type pooledTx struct {
	ctx  context.Context
	conn *pooledConn
}

// Commit implements driver.Tx.
func (tx pooledTx) Commit() error {
	tag, err := tx.conn.Conn().Exec(tx.ctx, `COMMIT`)
	if err == nil && tag.String() == "ROLLBACK" {
		return pgx.ErrTxCommitRollback
	}
	return tx.conn.abort(tx.ctx, err)
}

// Rollback implements driver.Tx.
func (tx pooledTx) Rollback() error { return tx.conn.rollback(tx.ctx) }

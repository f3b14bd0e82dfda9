package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// State describes the server that the database's address leads to at the moment.
type State struct {
	// Standby is true if the server is in recovery. All other queries then fail as they do in an outage.
	Standby bool
	// ReadOnly is true if the server refuses writes, as a standby does too.
	ReadOnly bool
	// Pooled is true if the connection goes through a connection pooler.
	Pooled bool
	// Time is the server's clock, or the local one for SQLite.
	Time time.Time
}

// State asks the server about itself. Unlike other queries, it also gets an answer from a standby.
func (db *DB) State(ctx context.Context) (State, error) {
	if db.sqlitePath != "" {
		state, err := sqliteState(ctx, db.reads, db.sqlitePath)
		return state, wrap("read the database's state", err)
	}
	state, err := db.postgresState(ctx)
	return state, wrap("read the database's state", err)
}

// sqliteState returns the State of the database in the given file.
func sqliteState(ctx context.Context, pool *sql.DB, path string) (State, error) {
	if _, err := scanValue[int64](pool.QueryRowContext(ctx, `SELECT id FROM feed_state WHERE id = 1`)); err != nil {
		return State{}, err
	}
	return State{ReadOnly: !isWritable(path), Time: time.Now()}, nil
}

// postgresState uses the pool for keys, because no long query takes its connections.
func (e *engine) postgresState(ctx context.Context) (State, error) {
	var state State
	row := e.auth.QueryRowContext(ctx, `SELECT current_setting('transaction_read_only')::boolean, clock_timestamp()`)
	err := row.Scan(&state.ReadOnly, &state.Time)
	if standby, ok := errors.AsType[*standbyError](err); ok {
		return standby.state, nil
	}
	state.Pooled = e.primary.pooled.Load()
	return state, err
}

package sqldb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// minPostgresVersion is the oldest major version of PostgreSQL that is supported.
const minPostgresVersion = 13

// selectServerInfo names its isolation level because a standby fails any query if the default is serializable.
const selectServerInfo = beginReadCommitted + `;
	SELECT pg_backend_pid(), pg_is_in_recovery(), current_setting('transaction_read_only')::boolean,
		(extract(epoch FROM clock_timestamp()) * 1000000)::bigint,
		(extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint,
		current_setting('server_version_num')::integer / 10000, current_setting('server_encoding')`

// errReadOnly rejects a primary that refuses writes, while there is hope of one that does not.
var errReadOnly = errors.New("the server is read-only")

// standbyError means that the primary's address has led to a server in recovery.
type standbyError struct {
	state State
}

func (*standbyError) Error() string {
	return "the server is a standby; give --database the primary's address, and use --replica for a standby"
}

// unsupportedError means that Atajo cannot work with a server or a database.
type unsupportedError struct {
	message string
}

func (e *unsupportedError) Error() string { return e.message }

// serverInfo is what a PostgreSQL server says of itself.
type serverInfo struct {
	State
	startedAt    int64 // in Unix microseconds; it tells one server from another
	majorVersion int
	encoding     string // of the database
}

// readServerInfo asks the server behind a new connection. It leaves a transaction open.
func readServerInfo(ctx context.Context, conn *pgconn.PgConn) (*serverInfo, error) {
	results, err := conn.Exec(ctx, selectServerInfo).ReadAll()
	if err != nil {
		return nil, err
	}
	if len(results) != 2 || len(results[1].Rows) != 1 {
		return nil, errors.New("the server does not answer as PostgreSQL does")
	}

	var (
		server   serverInfo
		pid, now int64
	)
	err = pgx.ScanRow(pgtype.NewMap(), results[1].FieldDescriptions, results[1].Rows[0],
		&pid, &server.Standby, &server.ReadOnly, &now, &server.startedAt, &server.majorVersion, &server.encoding)
	if err != nil {
		return nil, err
	}
	server.Time = time.UnixMicro(now)
	// A pooler has no one server process for a client, so it announces a process ID of its own making.
	server.Pooled = pid != int64(conn.PID())
	return &server, nil
}

// checkSupported returns an error that says what to change if Atajo cannot work with the server.
func (s *serverInfo) checkSupported() error {
	if s.majorVersion < minPostgresVersion {
		return &unsupportedError{fmt.Sprintf("the server runs PostgreSQL %d; upgrade it to %d or later",
			s.majorVersion, minPostgresVersion)}
	}
	// SQL_ASCII stores any bytes unchanged.
	if s.encoding != "UTF8" && s.encoding != "SQL_ASCII" {
		return &unsupportedError{fmt.Sprintf("its encoding is %s, which cannot hold all text; "+
			"use a database made with CREATE DATABASE ... ENCODING 'UTF8' TEMPLATE template0", s.encoding)}
	}
	return nil
}

// explainConnectError reduces a failure to connect to its most telling cause.
func explainConnectError(err error) error {
	if unsupported, ok := errors.AsType[*unsupportedError](err); ok {
		return unsupported
	}
	if standby, ok := errors.AsType[*standbyError](err); ok {
		return standby
	}
	return lastConnectError(err)
}

package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// maxConnLifetime makes connections follow an address that has moved, even if the old server still answers.
	maxConnLifetime = time.Minute
	// defaultConnIdleTimeout is how long a connection stays open without being used.
	defaultConnIdleTimeout = 30 * time.Second
	// pingAfterIdle is how long a connection may be idle before it is tested on its next use.
	pingAfterIdle = time.Second
)

// serverInfoKey is the name under which a connection's custom data holds its *serverInfo.
const serverInfoKey = "atajo.server"

// endpoint is what one PostgreSQL URL leads to: any number of hosts, each of which is a server or a pooler. All pools
// for that URL share it, so that each gains from what the others learn.
type endpoint struct {
	config      *pgx.ConnConfig
	idleTimeout time.Duration
	// isReplica is true if any server will do. Otherwise only the primary does.
	isReplica bool

	// pooled is true if the newest connection went through a pooler.
	pooled atomic.Bool
	// primary is the server of the newest connection, unless isReplica is set.
	primary atomic.Pointer[serverInfo]
	// timeouts counts the attempts to connect that ran out of time. It selects the host that is tried first.
	timeouts atomic.Uint32
}

// openPool returns a pool that connects on first use. The name selects the pool's settings.
func (e *endpoint) openPool(name string, size int) *sql.DB {
	pool := newPool(postgresConnector{endpoint: e, poolName: name}, size)
	pool.SetConnMaxLifetime(maxConnLifetime)
	pool.SetConnMaxIdleTime(e.idleTimeout)
	return pool
}

// postgresConnector opens the connections of one pool.
type postgresConnector struct {
	*endpoint
	poolName string
}

// Driver implements driver.Connector.
func (c postgresConnector) Driver() driver.Driver { return stdlib.GetDefaultDriver() }

// Connect implements driver.Connector. A direct connection gets its settings once, here. It also needs no further
// check for a standby, because a primary cannot become one without a restart.
func (c postgresConnector) Connect(ctx context.Context) (driver.Conn, error) {
	expectPooler := c.pooled.Load()
	conn, err := c.connect(ctx, expectPooler)
	if err == nil && serverOf(conn.Conn()).Pooled && !expectPooler {
		// The driver cannot change how an open connection prepares its statements.
		_ = conn.Close()
		conn, err = c.connect(ctx, true)
	}
	if err != nil {
		return nil, err
	}

	server := serverOf(conn.Conn())
	c.pooled.Store(server.Pooled)
	if !c.isReplica {
		c.primary.Store(server)
	}
	if server.Pooled {
		return newPooledConn(conn, c.poolName, c.isReplica), nil
	}
	if _, err := conn.Conn().Exec(ctx, setForSession(c.poolName)); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// connect opens a connection to the first suitable host. Among primaries, it prefers one that accepts writes.
func (e *endpoint) connect(ctx context.Context, expectPooler bool) (*stdlib.Conn, error) {
	timeouts := e.timeouts.Load()
	config := e.config.Copy()
	if !e.isReplica {
		rotateHosts(&config.Config, timeouts)
	}
	if expectPooler {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // This mode uses no named statements.
	}

	config.ValidateConnect = e.validator(false)
	conn, err := e.dial(ctx, config)
	if errors.Is(err, errReadOnly) {
		config.ValidateConnect = e.validator(true)
		conn, err = e.dial(ctx, config)
	}
	if errors.Is(err, context.DeadlineExceeded) || pgconn.Timeout(err) {
		// A host that hangs uses up a request's whole time, so the next attempt must begin with another.
		e.timeouts.CompareAndSwap(timeouts, timeouts+1)
	}
	return conn, err
}

func (e *endpoint) dial(ctx context.Context, config *pgx.ConnConfig) (*stdlib.Conn, error) {
	shouldPing := stdlib.OptionShouldPing(func(_ context.Context, params stdlib.ShouldPingParams) bool {
		return params.IdleDuration > pingAfterIdle && !e.isOutdated(params.Conn)
	})
	dropOutdated := stdlib.OptionResetSession(func(_ context.Context, conn *pgx.Conn) error {
		if e.isOutdated(conn) {
			return driver.ErrBadConn
		}
		return nil
	})
	conn, err := stdlib.GetConnector(*config, shouldPing, dropOutdated).Connect(ctx)
	if err != nil {
		return nil, err
	}
	return conn.(*stdlib.Conn), nil
}

// isOutdated reports whether a newer connection has found another primary. The old one may hang, or may not know yet
// that it has been replaced.
func (e *endpoint) isOutdated(conn *pgx.Conn) bool {
	primary := e.primary.Load()
	return primary != nil && primary.startedAt != serverOf(conn).startedAt
}

// validator returns the function that accepts or rejects a host. After a rejection the driver tries the next host.
func (e *endpoint) validator(allowReadOnly bool) pgconn.ValidateConnectFunc {
	return func(ctx context.Context, conn *pgconn.PgConn) error {
		server, err := readServerInfo(ctx, conn)
		if err != nil {
			return err
		}
		conn.CustomData()[serverInfoKey] = server
		if server.Standby && !e.isReplica {
			// The connection is closed inside its transaction, which makes a pooler close the session too. The pooler
			// would otherwise keep its sessions on the standby long after the address has moved back.
			return &standbyError{state: server.State}
		}
		if err := conn.Exec(ctx, `COMMIT`).Close(); err != nil {
			return err
		}
		if err := server.checkSupported(); err != nil {
			return err
		}

		switch {
		case e.isReplica:
		case server.ReadOnly && allowReadOnly:
			return nil // This overrules target_session_attrs=read-write, so that redirects go on.
		case server.ReadOnly:
			return errReadOnly
		}
		if targetSessionAttrs := e.config.ValidateConnect; targetSessionAttrs != nil {
			return targetSessionAttrs(ctx, conn)
		}
		return nil
	}
}

// serverOf returns what the connection's server said of itself when the connection was opened.
func serverOf(conn *pgx.Conn) *serverInfo {
	return conn.PgConn().CustomData()[serverInfoKey].(*serverInfo)
}

// rotateHosts moves the first host to the end of the list, n times.
func rotateHosts(config *pgconn.Config, n uint32) {
	first := &pgconn.FallbackConfig{Host: config.Host, Port: config.Port, TLSConfig: config.TLSConfig}
	attempts := append([]*pgconn.FallbackConfig{first}, config.Fallbacks...)

	// With sslmode=prefer or allow, each host has two attempts in a row, whose order must be kept.
	starts := []int{0}
	for i := 1; i < len(attempts); i++ {
		if attempts[i].Host != attempts[i-1].Host || attempts[i].Port != attempts[i-1].Port {
			starts = append(starts, i)
		}
	}
	start := starts[int64(n)%int64(len(starts))]
	attempts = slices.Concat(attempts[start:], attempts[:start])

	config.Host = attempts[0].Host
	config.Port = attempts[0].Port
	config.TLSConfig = attempts[0].TLSConfig
	config.Fallbacks = attempts[1:]
}

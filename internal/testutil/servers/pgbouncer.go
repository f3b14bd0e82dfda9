//go:build unix

package servers

import (
	"context"
	"net/url"
	"syscall"
	"testing"
)

// A Pooler is a PgBouncer in front of one PostgreSQL server.
type Pooler struct {
	*Server
	// URL connects through the pooler to the database that it was started for.
	URL string
}

// StartPooler starts PgBouncer in transaction mode, for the server of a database. All else is as PgBouncer has it by
// default, unless a setting such as "default_pool_size=2" overrides it.
func StartPooler(ctx context.Context, databaseURL string, settings ...string) (*Pooler, error) {
	u, err := url.Parse(databaseURL)
	if err != nil {
		return nil, err
	}
	s, err := newServer("pgbouncer", 1)
	if err != nil {
		return nil, err
	}
	password, _ := u.User.Password()
	s.args = append([]string{u.Hostname(), u.Port()}, settings...)
	s.env = []string{"PGUSER=" + u.User.Username(), "PGPASSWORD=" + password}
	s.stopSignal = syscall.SIGQUIT // On SIGTERM, newer versions would wait for their clients to disconnect.

	u.Host = s.Addr
	console := *u
	console.Path = "/pgbouncer"
	// The admin console answers even while the server is down.
	s.ping = func(ctx context.Context) error { return execOn(ctx, console.String(), "SHOW VERSION") }
	if err := s.startOrClose(ctx); err != nil {
		return nil, err
	}
	return &Pooler{Server: s, URL: u.String()}, nil
}

// OwnPooler calls [StartPooler], and closes the pooler when the test ends.
func OwnPooler(t testing.TB, databaseURL string, settings ...string) *Pooler {
	t.Helper()
	return own(t, postgresVariable, func() (*Pooler, error) {
		return StartPooler(t.Context(), databaseURL, settings...)
	})
}

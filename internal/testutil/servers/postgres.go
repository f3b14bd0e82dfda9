//go:build unix

package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"syscall"
	"time"
)

// A PostgresServer is a primary or a standby.
type PostgresServer struct {
	*Server
	// URL connects as a superuser to a database that is initially empty.
	URL string

	password string
}

// StartPostgres starts a primary. A setting such as "fsync=on" overrides a
// default. By default fsync is off, which makes commits fast. They still survive
// Kill, because the kernel keeps the written pages.
func StartPostgres(ctx context.Context, settings ...string) (*PostgresServer, error) {
	var args []string
	for _, setting := range settings {
		args = append(args, "--"+setting)
	}
	p, err := startPostgres(ctx, "postgres", rand.Text(), args...)
	if err != nil {
		return nil, err
	}
	if err := execAsAdmin(ctx, p.URL, "CREATE DATABASE atajo"); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// StartStandby starts a streaming standby from a copy of the primary's current
// data. It applies each later commit only after the given delay.
func StartStandby(ctx context.Context, primary *PostgresServer, delay time.Duration) (*PostgresServer, error) {
	applyDelay := fmt.Sprintf("--recovery_min_apply_delay=%dms", delay.Milliseconds())
	return startPostgres(ctx, "standby", primary.password, primary.ports[0].number(), applyDelay)
}

func startPostgres(ctx context.Context, kind, password string, args ...string) (*PostgresServer, error) {
	s, err := newServer(kind, 1)
	if err != nil {
		return nil, err
	}
	url := fmt.Sprintf("postgres://postgres:%s@%s/atajo?sslmode=disable", password, s.Addr)
	s.args = args
	s.env = []string{"PGPASSWORD=" + password}
	s.stopSignal = syscall.SIGINT // On SIGTERM, PostgreSQL would wait for its clients to disconnect.
	s.ping = func(ctx context.Context) error { return execAsAdmin(ctx, url, "SELECT 1") }
	if err := s.startOrClose(ctx); err != nil {
		return nil, err
	}
	return &PostgresServer{Server: s, URL: url, password: password}, nil
}

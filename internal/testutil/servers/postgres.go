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
	// URL names a database, at first empty, for a superuser.
	URL string

	password string
}

// StartPostgres starts a primary. A setting such as "fsync=on" overrides a
// default. Without fsync commits are fast, and still survive Kill.
func StartPostgres(ctx context.Context, settings ...string) (*PostgresServer, error) {
	var args []string
	for _, setting := range settings {
		args = append(args, "--"+setting)
	}
	p, err := startPostgres(ctx, "postgres", rand.Text(), args...)
	if err != nil {
		return nil, err
	}
	if err := administer(ctx, p.URL, "CREATE DATABASE atajo"); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// StartStandby starts a streaming standby. It begins with all that the primary
// holds, and shows each later commit only after the delay.
func StartStandby(ctx context.Context, primary *PostgresServer, delay time.Duration) (*PostgresServer, error) {
	return startPostgres(ctx, "standby", primary.password,
		primary.ports[0].number(), fmt.Sprintf("--recovery_min_apply_delay=%dms", delay.Milliseconds()))
}

func startPostgres(ctx context.Context, kind, password string, args ...string) (*PostgresServer, error) {
	s, err := newServer(kind, 1)
	if err != nil {
		return nil, err
	}
	url := fmt.Sprintf("postgres://postgres:%s@%s/atajo?sslmode=disable", password, s.Addr)
	s.args = args
	s.env = []string{"PGPASSWORD=" + password}
	s.stopSignal = syscall.SIGINT // after SIGTERM it would wait for its clients
	s.ping = func(ctx context.Context) error { return administer(ctx, url, "SELECT 1") }
	if err := s.startOrClose(ctx); err != nil {
		return nil, err
	}
	return &PostgresServer{Server: s, URL: url, password: password}, nil
}

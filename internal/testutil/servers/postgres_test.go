//go:build unix

package servers

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func execute(t *testing.T, url, statement string) {
	t.Helper()
	_, err := connect(t, url).Exec(t.Context(), statement)
	must(t, err)
}

const createNumber = "CREATE TABLE number AS SELECT 1 AS n"

func hasNumber(ctx context.Context, url string, want int) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	var got int
	if err := conn.QueryRow(ctx, "SELECT n FROM number").Scan(&got); err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("the number is %d, want %d", got, want)
	}
	return nil
}

func TestEachSharedDatabaseIsEmpty(t *testing.T) {
	execute(t, Postgres(t), createNumber)
	execute(t, Postgres(t), createNumber)
}

func TestRestoreBringsBackTheDump(t *testing.T) {
	url := Postgres(t)
	file := filepath.Join(t.TempDir(), "dump")
	execute(t, url, createNumber)
	must(t, Dump(t.Context(), url, file))
	execute(t, url, "UPDATE number SET n = 2")
	must(t, Restore(t.Context(), url, file))
	must(t, hasNumber(t.Context(), url, 1))
}

func TestPostgresKeepsItsDataThroughOutages(t *testing.T) {
	t.Parallel()
	s := OwnPostgres(t)
	execute(t, s.URL, createNumber)
	expectRecovery(t, s, func(ctx context.Context) error { return hasNumber(ctx, s.URL, 1) })
}

func TestHangReachesOpenPostgresConnections(t *testing.T) {
	t.Parallel()
	s := OwnPostgres(t)
	conn := connect(t, s.URL)
	must(t, s.Hang())
	if conn.Ping(shortContext(t)) == nil {
		t.Error("the connection still answers")
	}
}

func TestStandbyLagsByItsDelay(t *testing.T) {
	t.Parallel()
	const delay = time.Second
	primary := OwnPostgres(t)
	execute(t, primary.URL, createNumber)
	standby := OwnStandby(t, primary, delay)
	expectRecovery(t, standby, func(ctx context.Context) error { return hasNumber(ctx, standby.URL, 1) })

	began := time.Now()
	execute(t, primary.URL, "UPDATE number SET n = 2")
	eventually(t, "the standby has the update", func() bool { return hasNumber(t.Context(), standby.URL, 2) == nil })
	if lag := time.Since(began); lag < delay-10*time.Millisecond {
		t.Errorf("it lagged by %v, want %v", lag, delay)
	}
}

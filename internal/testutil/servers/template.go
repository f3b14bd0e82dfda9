//go:build unix

package servers

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
)

// PostgresFromTemplate is like [Postgres], but copies the template with the given name. If the shared server has none
// yet, fill makes it out of an empty database, and must leave no connection open. The template stays on the server.
func PostgresFromTemplate(t testing.TB, name string, fill func(url string) error) string {
	t.Helper()
	template := "test_template_" + name
	if err := ensureTemplate(t.Context(), requireEnv(t, postgresVariable), template, fill); err != nil {
		t.Fatal(err)
	}
	return Postgres(t, "TEMPLATE "+template)
}

// ensureTemplate creates a template unless it exists. Any number of processes may call it at once.
func ensureTemplate(ctx context.Context, serverURL, template string, fill func(url string) error) error {
	conn, err := pgx.Connect(ctx, serverURL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx) // This releases the lock.
	if _, err := conn.Exec(ctx, "SELECT pg_advisory_lock(hashtext($1))", template); err != nil {
		return err
	}
	var exists bool
	err = conn.QueryRow(ctx, "SELECT EXISTS (SELECT FROM pg_database WHERE datname = $1)", template).Scan(&exists)
	if err != nil || exists {
		return err
	}

	// It gets its name only when it is whole.
	url, err := CreateDatabase(ctx, serverURL)
	if err != nil {
		return err
	}
	if err := fill(url); err != nil {
		return errors.Join(err, DropDatabase(ctx, url))
	}
	name, err := quotedName(url)
	if err != nil {
		return err
	}
	// A database cannot be copied while anybody is connected to it.
	_, err = conn.Exec(ctx, fmt.Sprintf(
		"ALTER DATABASE %[1]s ALLOW_CONNECTIONS false; ALTER DATABASE %[1]s RENAME TO %[2]s", name, template))
	return err
}

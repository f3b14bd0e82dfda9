//go:build unix

package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
)

// CreateDatabase creates an empty database with a random name and returns its
// URL. serverURL must hold the credentials of a superuser. The options are those
// of CREATE DATABASE.
func CreateDatabase(ctx context.Context, serverURL string, options ...string) (string, error) {
	u, err := url.Parse(serverURL)
	if err != nil {
		return "", err
	}
	name := "test_" + strings.ToLower(rand.Text())
	if err := execAsAdmin(ctx, serverURL, "CREATE DATABASE "+name+" "+strings.Join(options, " ")); err != nil {
		return "", err
	}
	u.Path = "/" + name
	return u.String(), nil
}

// SetDefaults gives new sessions of a database other defaults, each written as in SET.
func SetDefaults(ctx context.Context, databaseURL string, settings ...string) error {
	name, err := quotedName(databaseURL)
	if err != nil {
		return err
	}
	var statements strings.Builder
	for _, setting := range settings {
		fmt.Fprintf(&statements, "ALTER DATABASE %s SET %s;", name, setting)
	}
	return execAsAdmin(ctx, databaseURL, statements.String())
}

// DropDatabase drops a database if it exists, and disconnects its clients.
func DropDatabase(ctx context.Context, databaseURL string) error {
	name, err := quotedName(databaseURL)
	if err != nil {
		return err
	}
	return execAsAdmin(ctx, databaseURL, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")
}

// Dump backs a database up to a file, with pg_dump.
func Dump(ctx context.Context, databaseURL, file string) error {
	return runClient(ctx, "pg_dump", "--format=custom", "--dbname", databaseURL, "--file", file)
}

// Restore replaces a database with a file that [Dump] wrote. It restores into a
// new database and then renames that one, so clients are disconnected but never
// see a partial restore.
func Restore(ctx context.Context, databaseURL, file string) error {
	restored, err := CreateDatabase(ctx, databaseURL)
	if err != nil {
		return err
	}
	if err := runClient(ctx, "pg_restore", "--exit-on-error", "--dbname", restored, file); err != nil {
		return errors.Join(err, DropDatabase(ctx, restored))
	}
	return replaceDatabase(ctx, databaseURL, restored)
}

func replaceDatabase(ctx context.Context, oldURL, newURL string) error {
	oldName, err := quotedName(oldURL)
	if err != nil {
		return err
	}
	newName, err := quotedName(newURL)
	if err != nil {
		return err
	}
	if err := DropDatabase(ctx, oldURL); err != nil {
		return err
	}
	return execAsAdmin(ctx, oldURL, "ALTER DATABASE "+newName+" RENAME TO "+oldName)
}

func quotedName(databaseURL string) (string, error) {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return "", err
	}
	return pgx.Identifier{config.Database}.Sanitize(), nil
}

// execAsAdmin runs a statement on the server that databaseURL names. It connects
// to the "postgres" database, because a session cannot drop or rename its own.
func execAsAdmin(ctx context.Context, databaseURL, statement string) error {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return err
	}
	config.Database = "postgres"
	return execWith(ctx, config, statement)
}

// execOn runs a statement in the database that databaseURL names.
func execOn(ctx context.Context, databaseURL, statement string) error {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return err
	}
	return execWith(ctx, config, statement)
}

func execWith(ctx context.Context, config *pgx.ConnConfig, statement string) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	return nil
}

// runClient runs one of PostgreSQL's client programs, such as pg_dump.
func runClient(ctx context.Context, args ...string) error {
	script, err := findScript()
	if err != nil {
		return err
	}
	return script.run(ctx, append([]string{"client"}, args...)...)
}

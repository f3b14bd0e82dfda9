//go:build unix

package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5" //nolint:depguard // it makes and drops whole databases, for tests only
)

// CreateDatabase makes an empty database on the server of a superuser's URL,
// and returns the new one's URL.
func CreateDatabase(ctx context.Context, serverURL string) (string, error) {
	u, err := url.Parse(serverURL)
	if err != nil {
		return "", err
	}
	name := "test_" + strings.ToLower(rand.Text())
	if err := administer(ctx, serverURL, "CREATE DATABASE "+name); err != nil {
		return "", err
	}
	u.Path = "/" + name
	return u.String(), nil
}

// DropDatabase removes a database, and cuts off its clients.
func DropDatabase(ctx context.Context, databaseURL string) error {
	name, err := quotedName(databaseURL)
	if err != nil {
		return err
	}
	return administer(ctx, databaseURL, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")
}

// Dump backs a database up to a file, with pg_dump.
func Dump(ctx context.Context, databaseURL, file string) error {
	return runClient(ctx, "pg_dump", "--format=custom", "--dbname", databaseURL, "--file", file)
}

// Restore replaces a database with what [Dump] saved. Its clients are cut off,
// and none sees it half restored.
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
	oldName, oldErr := quotedName(oldURL)
	newName, newErr := quotedName(newURL)
	if err := errors.Join(oldErr, newErr); err != nil {
		return err
	}
	if err := DropDatabase(ctx, oldURL); err != nil {
		return err
	}
	return administer(ctx, oldURL, "ALTER DATABASE "+newName+" RENAME TO "+oldName)
}

func quotedName(databaseURL string) (string, error) {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return "", err
	}
	return pgx.Identifier{config.Database}.Sanitize(), nil
}

// administer runs a statement on a URL's server, from outside its database.
func administer(ctx context.Context, databaseURL, statement string) error {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return err
	}
	config.Database = "postgres"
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

func runClient(ctx context.Context, args ...string) error {
	script, err := findScript()
	if err != nil {
		return err
	}
	return script.run(ctx, append([]string{"client"}, args...)...)
}

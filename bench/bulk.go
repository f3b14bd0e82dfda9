//go:build linux

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A bulk is an engine's fastest way to add rows with all indexes in place, so
// that their pages fill as they do in use. It gives up durability.
type bulk interface {
	// insert takes values that are each an int64, a bool, or a string without quotes.
	insert(ctx context.Context, table, columns string, rows [][]any) error
	// finish leaves the database at rest.
	finish(ctx context.Context) error
}

func (s *stock) openBulk(ctx context.Context) (bulk, error) {
	if s.databaseURL == "" {
		return openSQLiteBulk(ctx, s.file())
	}
	conn, err := pgx.Connect(ctx, s.databaseURL)
	if err != nil {
		return nil, err
	}
	// The role skips the check of foreign keys.
	if _, err = conn.Exec(ctx, `SET session_replication_role = replica; SET synchronous_commit = off`); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return postgresBulk{conn}, nil
}

// diskBytes returns the size of the tables and their indexes, while no server runs.
func (s *stock) diskBytes(ctx context.Context) (int64, error) {
	if s.databaseURL != "" {
		return askPostgres(ctx, s.databaseURL, `SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables`)
	}
	info, err := os.Stat(s.file())
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func askPostgres(ctx context.Context, url, query string) (n int64, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, query).Scan(&n)
	return n, err
}

type postgresBulk struct{ conn *pgx.Conn }

func (b postgresBulk) insert(ctx context.Context, table, columns string, rows [][]any) error {
	_, err := b.conn.CopyFrom(ctx, pgx.Identifier{table}, strings.Split(columns, ","), pgx.CopyFromRows(rows))
	return err
}

// finish does now what PostgreSQL would otherwise do by itself during a measurement.
func (b postgresBulk) finish(ctx context.Context) error {
	_, vacuumErr := b.conn.Exec(ctx, `VACUUM (ANALYZE) links, link_tags, link_totals`)
	_, checkpointErr := b.conn.Exec(ctx, `CHECKPOINT`)
	return errors.Join(vacuumErr, checkpointErr, b.conn.Close(ctx))
}

// A sqliteBulk feeds the sqlite3 program, which works while the next rows are made.
type sqliteBulk struct {
	cmd    *exec.Cmd
	input  io.Closer
	sql    *bufio.Writer
	output strings.Builder
}

func openSQLiteBulk(ctx context.Context, file string) (bulk, error) {
	b := &sqliteBulk{cmd: exec.CommandContext(ctx, "sqlite3", "-bail", "-init", os.DevNull, file)}
	b.cmd.Stderr = &b.output
	input, err := b.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	b.input, b.sql = input, bufio.NewWriterSize(input, 1<<16)
	fmt.Fprintln(b.sql, "PRAGMA journal_mode = OFF; PRAGMA cache_size = -1000000; BEGIN;")
	return b, b.cmd.Start()
}

func (b *sqliteBulk) insert(_ context.Context, table, columns string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	statement := fmt.Appendf(make([]byte, 0, 300*len(rows)), "INSERT INTO %s (%s) VALUES ", table, columns)
	for _, row := range rows {
		statement = append(statement, '(')
		for _, value := range row {
			switch v := value.(type) {
			case int64:
				statement = strconv.AppendInt(statement, v, 10)
			case bool:
				statement = strconv.AppendBool(statement, v)
			case string:
				statement = append(append(append(statement, '\''), v...), '\'')
			}
			statement = append(statement, ',')
		}
		statement = append(statement[:len(statement)-1], "),"...)
	}
	_, err := b.sql.Write(append(statement[:len(statement)-1], ";\n"...))
	return err
}

func (b *sqliteBulk) finish(context.Context) error {
	fmt.Fprintln(b.sql, "COMMIT; PRAGMA journal_mode = WAL;")
	if err := errors.Join(b.sql.Flush(), b.input.Close(), b.cmd.Wait()); err != nil {
		return fmt.Errorf("sqlite3: %w\n%.500s", err, b.output.String())
	}
	return nil
}

package dataset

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

// bulkLoader is an engine's fastest way to add rows, at the cost of durability. All indexes stay in place during the
// load, so that their pages fill as they do in normal use.
type bulkLoader interface {
	// insert adds rows to the comma-separated columns of a table. Each value must be an int64, a bool, or a string
	// that contains no quotes.
	insert(ctx context.Context, table, columns string, rows [][]any) error
	// finish completes the load and closes the loader. It leaves the engine no background work to do.
	finish(ctx context.Context) error
}

func (d *Database) openBulkLoader(ctx context.Context) (bulkLoader, error) {
	if d.isSQLite() {
		return openSQLiteLoader(ctx, d.sqliteFile())
	}
	return openPostgresLoader(ctx, d.PostgresURL)
}

// postgresLoader loads rows with COPY.
type postgresLoader struct {
	conn *pgx.Conn
}

func openPostgresLoader(ctx context.Context, url string) (bulkLoader, error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return nil, err
	}
	// The replica role turns off the checking of foreign keys, and all triggers but those that are always enabled.
	if _, err := conn.Exec(ctx, `SET session_replication_role = replica; SET synchronous_commit = off`); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return postgresLoader{conn: conn}, nil
}

func (l postgresLoader) insert(ctx context.Context, table, columns string, rows [][]any) error {
	_, err := l.conn.CopyFrom(ctx, pgx.Identifier{table}, strings.Split(columns, ","), pgx.CopyFromRows(rows))
	return err
}

// finish runs the vacuum and the checkpoint that PostgreSQL would otherwise start by itself during a measurement.
func (l postgresLoader) finish(ctx context.Context) error {
	_, vacuumErr := l.conn.Exec(ctx, `VACUUM (ANALYZE) links, link_tags, link_totals, click_zones`)
	_, checkpointErr := l.conn.Exec(ctx, `CHECKPOINT`)
	return errors.Join(vacuumErr, checkpointErr, l.conn.Close(ctx))
}

// sqliteLoader pipes INSERT statements to the sqlite3 program, which runs them while the next rows are generated.
type sqliteLoader struct {
	cmd        *exec.Cmd
	stdin      io.Closer
	statements *bufio.Writer // writes to stdin
	stderr     strings.Builder
}

func openSQLiteLoader(ctx context.Context, file string) (bulkLoader, error) {
	const bufferSize = 64 << 10

	l := &sqliteLoader{cmd: exec.CommandContext(ctx, "sqlite3", "-bail", "-init", os.DevNull, file)}
	l.cmd.Stderr = &l.stderr
	stdin, err := l.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	l.stdin = stdin
	l.statements = bufio.NewWriterSize(stdin, bufferSize)
	fmt.Fprintln(l.statements, "PRAGMA journal_mode = OFF; PRAGMA cache_size = -1000000; BEGIN;")
	return l, l.cmd.Start()
}

func (l *sqliteLoader) insert(_ context.Context, table, columns string, rows [][]any) error {
	const typicalRowBytes = 300
	if len(rows) == 0 {
		return nil
	}

	statement := make([]byte, 0, typicalRowBytes*len(rows))
	statement = fmt.Appendf(statement, "INSERT INTO %s (%s) VALUES ", table, columns)
	for i, row := range rows {
		if i > 0 {
			statement = append(statement, ',')
		}
		statement = appendSQLRow(statement, row)
	}
	statement = append(statement, ";\n"...)
	_, err := l.statements.Write(statement)
	return err
}

// appendSQLRow appends the values as a list of SQL literals in parentheses. It does not escape strings.
func appendSQLRow(dst []byte, row []any) []byte {
	dst = append(dst, '(')
	for i, value := range row {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch v := value.(type) {
		case int64:
			dst = strconv.AppendInt(dst, v, 10)
		case bool:
			dst = strconv.AppendBool(dst, v)
		case string:
			dst = append(dst, '\'')
			dst = append(dst, v...)
			dst = append(dst, '\'')
		}
	}
	return append(dst, ')')
}

func (l *sqliteLoader) finish(context.Context) error {
	fmt.Fprintln(l.statements, "COMMIT; PRAGMA journal_mode = WAL;")
	if err := errors.Join(l.statements.Flush(), l.stdin.Close(), l.cmd.Wait()); err != nil {
		return fmt.Errorf("sqlite3: %w\n%.500s", err, l.stderr.String())
	}
	return nil
}

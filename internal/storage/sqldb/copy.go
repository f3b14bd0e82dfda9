package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// CopyProgress says how far the copy of a table has got. When Done equals
// Total, the table is copied and counted again.
type CopyProgress struct {
	Table       string
	Done, Total int64
}

const progressRows = 50_000

// Copy moves all of a SQLite installation into an unused PostgreSQL database,
// in one transaction, so a failure leaves the target as it was. It copies
// whatever tables the source has, so none can be forgotten.
func Copy(ctx context.Context, from, to *DB, progress func(CopyProgress)) error {
	return from.transact(ctx, from.reads, func(source transaction) error {
		// In order of creation, which puts a table after those that it refers to.
		// SQLite keeps tables of its own, and tools such as Litestream begin theirs with _.
		tables, err := collect(ctx, source, scanValue[string], `
			SELECT name FROM sqlite_schema
			WHERE type = 'table' AND name NOT IN ('schema_versions', 'link_counter')
				AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_*'
			ORDER BY rowid`)
		if err != nil {
			return wrap("list tables", err)
		}
		return to.transact(ctx, to.writes, func(target transaction) error {
			if err := emptyTarget(ctx, target, tables); err != nil {
				return err
			}
			for _, table := range tables {
				if err := copyTable(ctx, source, target, table, progress); err != nil {
					return wrap("copy "+table, err)
				}
			}
			return wrap("copy counters", copyCounters(ctx, source, target))
		})
	})
}

// emptyTarget removes the rows that opening a new database writes, and refuses
// a database that has any other.
func emptyTarget(ctx context.Context, target transaction, tables []string) error {
	all := strings.Join(tables, ", ")
	if _, err := target.ExecContext(ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; LOCK `+all+` IN EXCLUSIVE MODE`); err != nil {
		return wrap("lock the target", err)
	}
	for _, table := range tables {
		if slices.Contains([]string{"settings", "feed_head", "changes"}, table) {
			continue
		}
		added := table
		if table == "domains" {
			added += ` WHERE id <> 0`
		}
		used, err := scanValue[bool](target.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM `+added+`)`))
		if err != nil {
			return wrap("inspect the target", err)
		}
		if used {
			return fmt.Errorf("the target already holds data (in %s); copy to a new, empty database", table)
		}
	}
	_, err := target.ExecContext(ctx, `TRUNCATE `+all)
	return wrap("empty the target", err)
}

func copyTable(ctx context.Context, source, target transaction, table string, progress func(CopyProgress)) error {
	count := `SELECT count(*) FROM ` + table
	total, err := scanValue[int64](source.QueryRowContext(ctx, count))
	if err != nil {
		return err
	}
	flags, err := collect(ctx, target, scanValue[string],
		`SELECT attname FROM pg_attribute WHERE attrelid = $1::text::regclass AND atttypid = 'boolean'::regtype`, table)
	if err != nil {
		return err
	}
	rows, err := source.QueryContext(ctx, `SELECT * FROM `+table) //nolint:rowserrcheck,sqlclosecheck // both are done below
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}

	var done int64
	if err := target.native(func(conn *pgx.Conn) error {
		_, err := conn.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
			if !rows.Next() {
				return nil, rows.Err()
			}
			if done++; done%progressRows == 0 && done < total {
				progress(CopyProgress{Table: table, Done: done, Total: total})
			}
			return convertRow(rows, columns, flags)
		}))
		return err
	}); err != nil {
		return err
	}

	copied, err := scanValue[int64](target.QueryRowContext(ctx, count))
	if err != nil {
		return err
	}
	if copied != total {
		return fmt.Errorf("the target has %d rows, and the source %d", copied, total)
	}
	progress(CopyProgress{Table: table, Done: total, Total: total})
	_, err = target.ExecContext(ctx, `ANALYZE `+table)
	return err
}

// convertRow turns the numbers in the columns named by flags into booleans.
func convertRow(rows *sql.Rows, columns, flags []string) ([]any, error) {
	values, fields := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		fields[i] = &values[i]
	}
	err := rows.Scan(fields...)
	for i, column := range columns {
		if number, ok := values[i].(int64); ok && slices.Contains(flags, column) {
			values[i] = number != 0
		}
	}
	return values, err
}

// copyCounters makes the target go on where the source stopped, also behind
// rows that were deleted.
func copyCounters(ctx context.Context, source, target transaction) error {
	return each(ctx, source, func(row scanner) error {
		var (
			table string
			next  int64
		)
		if err := row.Scan(&table, &next); err != nil {
			return err
		}
		set, err := scanValue[sql.NullInt64](target.QueryRowContext(ctx, `
			SELECT setval(CASE $1 WHEN '' THEN 'link_ids' ELSE pg_get_serial_sequence($1, 'id') END, $2, FALSE)`, table, next))
		if err == nil && !set.Valid {
			err = errors.New("the target has no counter for " + table)
		}
		return err
	}, `SELECT '', next_id FROM link_counter
		UNION ALL SELECT name, seq + 1 FROM sqlite_sequence WHERE name <> 'schema_versions' AND name NOT GLOB '_*'
		UNION ALL SELECT 'pending_tallies', COALESCE(MAX(id), 0) + 1 FROM pending_tallies`)
}

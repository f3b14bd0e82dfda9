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

// copyProgressRows is how many rows are copied between two reports of progress.
const copyProgressRows = 50_000

// CopyProgress says how many rows of a table have been copied. Done equals Total only once the whole table has been
// copied and its rows have been counted in the target.
type CopyProgress struct {
	Table       string
	Done, Total int64
}

// Copy copies a whole SQLite installation into an unused PostgreSQL database. It uses one transaction, so a failure
// leaves the target as it was. It reads the list of tables from the source, so that no new table can be forgotten.
func Copy(ctx context.Context, from, to *DB, progress func(CopyProgress)) error {
	return from.transact(ctx, from.reads, func(source transaction) error {
		tables, err := listSQLiteTables(ctx, source)
		if err != nil {
			return wrap("list tables", err)
		}
		return to.transact(ctx, to.writes, func(target transaction) error {
			c := copier{source: source, target: target, progress: progress}
			return c.copyAll(ctx, tables)
		})
	})
}

// listSQLiteTables returns the tables to copy in order of creation, which puts each table after those that it refers
// to. It leaves out SQLite's own tables, and those of tools such as Litestream, whose names begin with an underscore.
// It also leaves out the search index, since the target's triggers queue every link that is copied.
func listSQLiteTables(ctx context.Context, q querier) ([]string, error) {
	return collect(ctx, q, scanValue[string], `
		SELECT name FROM sqlite_schema
		WHERE type = 'table' AND name NOT IN ('schema_versions', 'link_counter', 'queued_totals')
			AND name <> 'click_zones' AND name NOT GLOB 'ownerless_*' -- The target's triggers fill these.
			AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_*' AND name NOT GLOB 'search_*'
		ORDER BY rowid`)
}

// copier holds the state of one call of Copy.
type copier struct {
	source   transaction // on SQLite
	target   transaction // on PostgreSQL
	progress func(CopyProgress)
}

func (c copier) copyAll(ctx context.Context, tables []string) error {
	if err := c.emptyTarget(ctx, tables); err != nil {
		return err
	}
	for _, table := range tables {
		if err := c.copyTable(ctx, table); err != nil {
			return wrap("copy "+table, err)
		}
	}
	if err := c.addQueuedTotals(ctx); err != nil {
		return wrap("copy queued totals", err)
	}
	return wrap("copy counters", c.copyCounters(ctx))
}

// addQueuedTotals adds the source's queued totals to the target's link_totals, since PostgreSQL has no such queue.
func (c copier) addQueuedTotals(ctx context.Context) error {
	queued, err := readIncrements(ctx, c.source, `SELECT increments FROM queued_totals`)
	if err != nil {
		return err
	}
	return addTotals(ctx, c.target, mergeIncrements(queued))
}

// emptyTarget locks the target's tables, and removes the rows that every new database starts with. It fails if the
// target has any other row.
func (c copier) emptyTarget(ctx context.Context, tables []string) error {
	tableList := strings.Join(tables, ", ")
	_, err := c.target.ExecContext(ctx,
		`SET LOCAL idle_in_transaction_session_timeout = 0; LOCK `+tableList+` IN EXCLUSIVE MODE`)
	if err != nil {
		return wrap("lock the target", err)
	}
	for _, table := range tables {
		used, err := c.targetHasData(ctx, table)
		if err != nil {
			return wrap("inspect the target", err)
		}
		if used {
			return fmt.Errorf("the target already holds data (in %s); copy to a new, empty database", table)
		}
	}
	_, err = c.target.ExecContext(ctx, `TRUNCATE `+tableList)
	return wrap("empty the target", err)
}

// targetHasData reports whether a table of the target has rows besides those that seedInstallation writes.
func (c copier) targetHasData(ctx context.Context, table string) (bool, error) {
	filter := ""
	switch table {
	case "settings", "feed_state", "changes", "click_log", "leases":
		return false, nil
	case "domains":
		filter = ` WHERE id <> 0`
	}
	return scanValue[bool](c.target.QueryRowContext(ctx, `SELECT EXISTS (SELECT FROM `+table+filter+`)`))
}

// copyTable copies one table, checks its number of rows, and gathers statistics for the query planner.
func (c copier) copyTable(ctx context.Context, table string) error {
	countRows := `SELECT count(*) FROM ` + table
	total, err := scanValue[int64](c.source.QueryRowContext(ctx, countRows))
	if err != nil {
		return err
	}
	if err := c.copyRows(ctx, table, total); err != nil {
		return err
	}

	copied, err := scanValue[int64](c.target.QueryRowContext(ctx, countRows))
	if err != nil {
		return err
	}
	if copied != total {
		return fmt.Errorf("the target has %d rows, and the source %d", copied, total)
	}
	c.progress(CopyProgress{Table: table, Done: total, Total: total})

	_, err = c.target.ExecContext(ctx, `ANALYZE `+table)
	return err
}

// copyRows streams the rows of a table to the target with PostgreSQL's COPY.
func (c copier) copyRows(ctx context.Context, table string, total int64) error {
	boolColumns, err := collect(ctx, c.target, scanValue[string],
		`SELECT attname FROM pg_attribute WHERE attrelid = $1::text::regclass AND atttypid = 'boolean'::regtype`, table)
	if err != nil {
		return err
	}
	//nolint:rowserrcheck // The linter does not follow rows into nextRow.
	rows, err := c.source.QueryContext(ctx, `SELECT * FROM `+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}

	var done int64
	nextRow := func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		done++
		if done%copyProgressRows == 0 && done < total {
			c.progress(CopyProgress{Table: table, Done: done, Total: total})
		}
		return scanForPostgres(rows, columns, boolColumns)
	}
	return c.target.withPgxConn(func(conn *pgx.Conn) error {
		_, err := conn.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(nextRow))
		return err
	})
}

// scanForPostgres reads a row from SQLite, which stores booleans as integers, and converts the values of boolColumns.
func scanForPostgres(row scanner, columns, boolColumns []string) ([]any, error) {
	values := make([]any, len(columns))
	pointers := make([]any, len(columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	if err := row.Scan(pointers...); err != nil {
		return nil, err
	}
	for i, column := range columns {
		if number, ok := values[i].(int64); ok && slices.Contains(boolColumns, column) {
			values[i] = number != 0
		}
	}
	return values, nil
}

// copyCounters sets each sequence of the target to continue where the source's counter stopped, so that not even the ID
// of a deleted row is issued again. In both statements, an empty table name stands for the counter of link IDs.
func (c copier) copyCounters(ctx context.Context) error {
	setSequence := func(row scanner) error {
		var (
			table  string
			nextID int64
		)
		if err := row.Scan(&table, &nextID); err != nil {
			return err
		}
		result, err := scanValue[sql.NullInt64](c.target.QueryRowContext(ctx,
			`SELECT setval(CASE $1 WHEN '' THEN 'link_ids' ELSE pg_get_serial_sequence($1, 'id') END, $2, FALSE)`,
			table, nextID))
		if err != nil {
			return err
		}
		if !result.Valid {
			return errors.New("the target has no counter for " + table)
		}
		return nil
	}
	return each(ctx, c.source, setSequence, `
		SELECT '', next_id FROM link_counter
		UNION ALL SELECT name, seq + 1 FROM sqlite_sequence WHERE name <> 'schema_versions' AND name NOT GLOB '_*'
		UNION ALL SELECT 'pending_tallies', COALESCE(MAX(id), 0) + 1 FROM pending_tallies
		UNION ALL SELECT 'audit_events', COALESCE(MAX(id), 0) + 1 FROM audit_events`)
}

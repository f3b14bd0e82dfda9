package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"
)

// maxPruneRows bounds how many rows one statement of pruning deletes, so that it blocks other writes only briefly.
const maxPruneRows = 1000

// querier is a connection pool or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// scanner is one row of a result.
type scanner interface {
	Scan(dest ...any) error
}

// each runs a query and calls visit for every row. It stops at the first error.
func each(ctx context.Context, q querier, visit func(scanner) error, query string, args ...any) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// collect runs a query and returns what scanRow makes of every row.
func collect[T any](
	ctx context.Context, q querier, scanRow func(scanner) (T, error), query string, args ...any,
) ([]T, error) {
	var items []T
	err := each(ctx, q, func(row scanner) error {
		item, err := scanRow(row)
		if err != nil {
			return err
		}
		items = append(items, item)
		return nil
	}, query, args...)
	return items, err
}

// scanValue reads a row that has one column.
func scanValue[T any](row scanner) (T, error) {
	var value T
	err := row.Scan(&value)
	return value, err
}

// rowsAffected runs a statement and returns the number of rows that it changed.
func rowsAffected(ctx context.Context, q querier, query string, args ...any) (int64, error) {
	result, err := q.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// timeFromMillis converts a column of Unix milliseconds to a time in UTC. NULL becomes the zero time.
func timeFromMillis(millis sql.NullInt64) time.Time {
	if !millis.Valid {
		return time.Time{}
	}
	return time.UnixMilli(millis.Int64).UTC()
}

// timeFromSeconds converts a column of Unix seconds to a time in UTC. Zero becomes the zero time.
func timeFromSeconds(seconds int64) time.Time {
	if seconds == 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0).UTC()
}

// millisOrNull returns t as an argument in Unix milliseconds. The zero time becomes NULL.
func millisOrNull(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UnixMilli()
}

// nullIfZero returns n as an argument. Zero becomes NULL.
func nullIfZero(n int64) any {
	if n == 0 {
		return nil
	}
	return n
}

// jsonArray encodes the argument of dialect.inTextArray or dialect.inIntegerArray.
func jsonArray[T string | int64](values []T) string {
	if len(values) == 0 {
		return "[]" // A nil slice would become "null".
	}
	text, _ := json.Marshal(values) // Marshal cannot fail for these types.
	return string(text)
}

package sqldb

import (
	"context"
	"database/sql"
	"time"
)

// ACMEStore keeps the ACME client's accounts and open challenges, as values under paths. Some values are private keys.
type ACMEStore struct {
	*engine
}

// ACMEValue is one stored value.
type ACMEValue struct {
	Path       string
	Value      []byte
	ModifiedAt time.Time
}

// isAtOrUnderPath matches the path in $1, and those that continue it after a slash.
const isAtOrUnderPath = `substr(path || '/', 1, length(CAST($1 AS TEXT)) + 1) = $1 || '/'`

// Put stores a value, and replaces any other at its path.
func (s *ACMEStore) Put(ctx context.Context, path string, value []byte) error {
	_, err := s.clicks.ExecContext(ctx, `
		INSERT INTO acme_values (path, value, modified_at) VALUES ($1, $2, `+s.dialect.nowMillis+`)
		ON CONFLICT (path) DO UPDATE SET value = excluded.value, modified_at = excluded.modified_at`, path, value)
	return wrap("save an ACME value", err)
}

const selectACMEValues = `SELECT path, value, modified_at FROM acme_values`

func scanACMEValue(row scanner) (ACMEValue, error) {
	var v ACMEValue
	var modified sql.NullInt64
	err := row.Scan(&v.Path, &v.Value, &modified)
	v.ModifiedAt = timeFromMillis(modified)
	return v, err
}

// List returns the value at a path and all values under it, in the order of their paths.
func (s *ACMEStore) List(ctx context.Context, path string) ([]ACMEValue, error) {
	values, err := collect(ctx, s.reads, scanACMEValue,
		selectACMEValues+` WHERE `+isAtOrUnderPath+` ORDER BY path`, path)
	return values, wrap("read ACME values", err)
}

// ListInFolders returns the values whose paths have an inner segment that is LIKE folder, oldest first.
func (s *ACMEStore) ListInFolders(ctx context.Context, folder string) ([]ACMEValue, error) {
	values, err := collect(ctx, s.reads, scanACMEValue,
		selectACMEValues+` WHERE path LIKE $1 ORDER BY modified_at`, "%/"+folder+"/%")
	return values, wrap("read ACME values", err)
}

// Delete deletes the value at a path and all values under it.
func (s *ACMEStore) Delete(ctx context.Context, path string) error {
	_, err := s.clicks.ExecContext(ctx, `DELETE FROM acme_values WHERE `+isAtOrUnderPath, path)
	return wrap("delete ACME values", err)
}

package sqldb

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// OpenDryRun returns a new SQLite store in the given folder, on which an import
// has the outcome that it would have on s, and leaves s as it is. It has a copy
// of the users, domains and blocks, and its ImportLinks also sees the links of s.
func (s *DB) OpenDryRun(ctx context.Context, folder string) (*DB, error) {
	stage, err := OpenSQLite(ctx, filepath.Join(folder, "dry-run.db"), MayCreate)
	if err != nil {
		return nil, err
	}
	stage.Links.dryRunOf = s.engine
	err = stage.transact(ctx, stage.writes, func(tx transaction) error {
		for table, columns := range map[string][]string{
			"users":         {"id", "name", "name_key", "role", "suspended", "created_at"},
			"domains":       {"id", "name", "root_url", "not_found_url", "retired"},
			"blocked_hosts": {"host", "created_at"},
		} {
			if err := copyColumns(ctx, s.reads, tx, table, columns); err != nil {
				return wrap("copy "+table, err)
			}
		}
		return nil
	})
	if err != nil {
		_ = stage.Close()
		return nil, err
	}
	return stage, nil
}

func copyColumns(ctx context.Context, from, toSQLite querier, table string, columns []string) error {
	names := strings.Join(columns, ", ")
	insert := fmt.Sprintf(`REPLACE INTO %s (%s) VALUES (?%s)`, table, names, strings.Repeat(", ?", len(columns)-1))
	values, fields := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		fields[i] = &values[i]
	}
	return each(ctx, from, func(row scanner) error {
		if err := row.Scan(fields...); err != nil {
			return err
		}
		_, err := toSQLite.ExecContext(ctx, insert, values...)
		return err
	}, `SELECT `+names+` FROM `+table)
}

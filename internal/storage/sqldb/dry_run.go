package sqldb

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

// OpenDryRun creates a temporary SQLite database in the given folder. An import into it has the outcome that it would
// have in db, and leaves db unchanged: it holds a copy of the accounts, memberships, domains and blocks, and its
// Links.Import also looks for conflicts among the links of db.
func (db *DB) OpenDryRun(ctx context.Context, folder string) (*DB, error) {
	temporary, err := OpenSQLite(ctx, filepath.Join(folder, "dry-run.db"), MayCreate)
	if err != nil {
		return nil, err
	}
	temporary.Links.dryRunOf = db.engine

	copied := []struct{ table, columns string }{
		{"users", "id, name, name_key, role, suspended, deactivated, created_at"},
		{"team_members", "team_id, user_id, role"},
		{"domains", "id, name, retired, " + domainSettingColumns},
		{"blocked_hosts", "host, created_at"},
		{"blocked_urls", "id, created_at, block_hash, block, url"},
		{"blocklists", blocklistColumns},
		{"blocklist_shards", "list_id, shard, version, digest, blocks"},
	}
	err = temporary.transact(ctx, temporary.writes, func(tx transaction) error {
		for _, c := range copied {
			err := copyColumns(ctx, db.reads, tx, c.table, strings.Split(c.columns, ", "))
			if err != nil {
				return wrap("copy "+c.table, err)
			}
		}
		return nil
	})
	if err != nil {
		_ = temporary.Close()
		return nil, err
	}
	return temporary, nil
}

// copyColumns copies some columns of every row of a table into a SQLite database.
func copyColumns(ctx context.Context, from, toSQLite querier, table string, columns []string) error {
	names := strings.Join(columns, ", ")
	insert := fmt.Sprintf(`REPLACE INTO %s (%s) VALUES (?%s)`, table, names, strings.Repeat(", ?", len(columns)-1))
	values := make([]any, len(columns))
	pointers := make([]any, len(columns))
	for i := range values {
		pointers[i] = &values[i]
	}
	return each(ctx, from, func(row scanner) error {
		if err := row.Scan(pointers...); err != nil {
			return err
		}
		_, err := toSQLite.ExecContext(ctx, insert, values...)
		return err
	}, `SELECT `+names+` FROM `+table)
}

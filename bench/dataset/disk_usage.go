package dataset

import (
	"context"
	"database/sql"
	"os"

	"github.com/jackc/pgx/v5"
)

// These queries sum the sizes of all tables and their indexes.
const (
	postgresSizeQuery = `SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables`
	sqliteSizeQuery   = `SELECT sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name)`
)

// DiskBytes returns the size of all tables and their indexes. No server may be running on the database.
func (d *Database) DiskBytes(ctx context.Context) (int64, error) {
	if !d.isSQLite() {
		return d.queryPostgres(ctx, postgresSizeQuery)
	}
	info, err := os.Stat(d.sqliteFile())
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// ClickBytes returns the size of the tables that keep clicks: the hourly rollups, the totals and the ledger of
// batches. It leaves out the table of pending clicks, because that table's space is reused every minute.
func (d *Database) ClickBytes(ctx context.Context) (int64, error) {
	return d.tableBytes(ctx, `('tallies', 'link_totals', 'click_batches')`)
}

// ClickLogBytes returns the size of the tables that keep single clicks.
func (d *Database) ClickLogBytes(ctx context.Context) (int64, error) {
	return d.tableBytes(ctx, `('click_blocks', 'click_segments', 'click_chunks')`)
}

// tableBytes returns the size of the tables in an SQL list, with their indexes.
func (d *Database) tableBytes(ctx context.Context, tables string) (int64, error) {
	if !d.isSQLite() {
		return d.queryPostgres(ctx, postgresSizeQuery+` WHERE relname IN `+tables)
	}
	return d.querySQLite(ctx, sqliteSizeQuery+` WHERE tbl_name IN `+tables)
}

// queryPostgres runs a query whose result is one integer.
func (d *Database) queryPostgres(ctx context.Context, query string) (int64, error) {
	conn, err := pgx.Connect(ctx, d.PostgresURL)
	if err != nil {
		return 0, err
	}
	defer conn.Close(ctx)
	var result int64
	err = conn.QueryRow(ctx, query).Scan(&result)
	return result, err
}

// querySQLite runs a query whose result is one integer.
func (d *Database) querySQLite(ctx context.Context, query string) (int64, error) {
	db, err := sql.Open("sqlite", d.sqliteFile())
	if err != nil {
		return 0, err
	}
	defer db.Close()
	var result int64
	err = db.QueryRowContext(ctx, query).Scan(&result)
	return result, err
}

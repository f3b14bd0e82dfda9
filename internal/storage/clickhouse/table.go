package clickhouse

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"atajo/internal/core/click"
)

const microsPerDay = click.DaySeconds * click.MicrosPerSecond

// dayColumn is the expression for the number of a click's day in UTC, by which the table is partitioned.
const dayColumn = "intDiv(micros, 86400000000)"

// nameColumns holds the column of each dimension that a single click has a name in.
var nameColumns = [...]struct {
	dimension click.Dimension
	column    string
}{
	{click.BotNames, "bot"},
	{click.Referrers, "referrer"},
	{click.Countries, "country"},
	{click.Cities, "city"},
	{click.Languages, "language"},
	{click.Browsers, "browser"},
	{click.Systems, "system"},
	{click.Devices, "device"},
	{click.UTMSources, "utm_source"},
	{click.UTMMediums, "utm_medium"},
	{click.UTMCampaigns, "utm_campaign"},
}

// joinNameColumns returns the columns of names, each followed by a suffix, as a list.
func joinNameColumns(suffix string) string {
	var columns []string
	for _, c := range nameColumns {
		columns = append(columns, c.column+suffix)
	}
	return strings.Join(columns, ", ")
}

// eventColumns lists the columns of a click.Event, in the order of Rows.Add and readEvent.
func eventColumns() string {
	return "micros, nonce, link, owner, domain, target, visitor, " + joinNameColumns("")
}

// Table is a table of single clicks, which need not exist. It is safe for concurrent use.
type Table struct {
	client *Client
	// name is quoted, and includes the database.
	name string
}

// Table returns the table with the given name.
func (c *Client) Table(name string) (*Table, error) {
	if !identifierPattern.MatchString(name) {
		return nil, fmt.Errorf("%q cannot be the name of a table in ClickHouse", name)
	}
	return &Table{client: c, name: "`" + c.url.database + "`.`" + name + "`"}, nil
}

// Create creates the table, and its database, unless they exist.
//
// The order lets a query of one owner, or of one of an owner's links, read only those clicks. The index is for a link
// that has no owner. An insert is synced to disk, because its clicks are deleted from the links' database afterwards.
func (t *Table) Create(ctx context.Context) error {
	createTable := statement{
		sql: `CREATE TABLE IF NOT EXISTS ` + t.name + ` (
			micros Int64 CODEC(Delta, ZSTD(1)),
			nonce UInt64 CODEC(Delta, ZSTD(1)),
			link Int64 CODEC(ZSTD(1)),
			owner Int64 CODEC(ZSTD(1)),
			domain Int64 CODEC(ZSTD(1)),
			target UInt32 CODEC(ZSTD(1)),
			visitor UInt32 CODEC(ZSTD(1)),
			` + joinNameColumns(" LowCardinality(String) CODEC(ZSTD(1))") + `,
			seq Int64 CODEC(Delta, ZSTD(1)),
			INDEX by_link link TYPE bloom_filter(0.001) GRANULARITY 1
		) ENGINE = ReplacingMergeTree(seq) PARTITION BY ` + dayColumn + ` ORDER BY (owner, link, micros, nonce)`,
		settings: []string{"fsync_after_insert = 1", "fsync_part_directory = 1"},
	}
	// The table comes first, so that a user needs the right to create databases only if this one is missing.
	err := t.client.exec(ctx, createTable)
	if codeOf(err) == codeUnknownDatabase {
		err = t.client.exec(ctx, statement{sql: "CREATE DATABASE IF NOT EXISTS `" + t.client.url.database + "`"})
		if err == nil {
			err = t.client.exec(ctx, createTable)
		}
	}
	return t.wrap("create", err)
}

// Exists reports whether the table exists.
func (t *Table) Exists(ctx context.Context) (bool, error) {
	_, err := t.queryInts(ctx, statement{sql: "SELECT seq FROM " + t.name + " LIMIT 0"})
	if IsMissingTable(err) {
		return false, nil
	}
	return err == nil, t.wrap("look for", err)
}

// Drop deletes the table if it exists.
func (t *Table) Drop(ctx context.Context) error {
	return t.wrap("drop", t.client.exec(ctx, statement{sql: "DROP TABLE IF EXISTS " + t.name}))
}

// CopyFrom adds the clicks of another table up to a sequence number, and leaves that table as it is. The two share
// their files by hard links, so this takes little time and space.
func (t *Table) CopyFrom(ctx context.Context, source *Table, lastSeq int64) error {
	days, err := t.queryInts(ctx, statement{sql: "SELECT DISTINCT " + dayColumn + " FROM " + source.name})
	if err != nil {
		return source.wrap("list the partitions of", err)
	}
	for _, day := range days {
		sql := fmt.Sprintf("ALTER TABLE %s REPLACE PARTITION %d FROM %s", t.name, day, source.name)
		if err := t.client.exec(ctx, statement{sql: sql}); err != nil {
			return t.wrap("copy clicks to", err)
		}
	}
	return t.deleteWhere(ctx, fmt.Sprintf("seq > %d", lastSeq))
}

// Rows collects clicks for one insert. The zero value is empty.
type Rows struct {
	data []byte
}

// Add adds a click, with the sequence number of the block or the segment that it comes from.
func (r *Rows) Add(e *click.Event, seq int64) {
	b := r.data
	for _, n := range [...]int64{
		e.ID.Micros, int64(e.ID.Nonce), e.Link, e.Owner, e.Domain, int64(e.Target), int64(e.Visitor),
	} {
		b = append(strconv.AppendInt(b, n, 10), '\t')
	}
	for _, c := range nameColumns {
		b = append(appendEscaped(b, e.Names[c.dimension]), '\t')
	}
	// The number comes last. If an upload breaks off within it, the row has a lower version than that of the retry.
	r.data = append(strconv.AppendInt(b, seq, 10), '\n')
}

// Bytes returns the size of the rows.
func (r *Rows) Bytes() int { return len(r.data) }

// Insert stores clicks. If it fails, some may have been stored or may still be, and it is safe to call it again.
func (t *Table) Insert(ctx context.Context, rows *Rows) error {
	if rows.Bytes() == 0 {
		return nil
	}
	err := t.client.exec(ctx, statement{
		sql: "INSERT INTO " + t.name + " (" + eventColumns() + ", seq)",
		// Whatever the user's profile says, success must mean that the rows are stored.
		settings: []string{"async_insert = 0", "max_partitions_per_insert_block = 0"},
		format:   "TabSeparated",
		data:     rows.data,
	})
	return t.wrap("insert into", err)
}

// queryInts returns the result of a query that has one column of integers.
func (t *Table) queryInts(ctx context.Context, s statement) ([]int64, error) {
	var values []int64
	err := t.client.query(ctx, s, func(r *row) error {
		values = append(values, r.int())
		return r.end()
	})
	return values, err
}

// wrap names the step that has failed, for the log. It drops the part of a query's error that is meant for a user.
func (t *Table) wrap(step string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %s in ClickHouse: %w", step, t.name, causeOf(err))
}

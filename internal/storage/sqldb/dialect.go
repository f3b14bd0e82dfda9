package sqldb

import (
	"fmt"

	"github.com/pressly/goose/v3"
)

// dialect holds the SQL that differs between SQLite and PostgreSQL. All other statements run unchanged on both.
type dialect struct {
	lockDialect

	goose         goose.Dialect
	migrationsDir string
	// pipelines is true if the driver is pgx, which can send many statements in one round trip.
	pipelines bool
	// queuesTotals is true if a busy server may put off adding to totals; see click_totals_queue.go.
	queuesTotals bool

	// The following fields are whole statements.

	// readIDCounter returns a link ID above all those that the schema's ID counter reserved. Only installations that
	// are older than the id_blocks table have taken IDs from that counter.
	readIDCounter string
	// readLocation returns text that differs between a database and its copies. It is empty if the database cannot
	// tell where it is.
	readLocation string
	// home is an expression for the place of the database, to which webhooks are bound: see webhook_home.go.
	home string
	// lockFeed waits for the change feed's lock, and then applies rowLockTimeout. It is empty if the database runs one
	// write transaction at a time.
	lockFeed string
	// tryLockFeed takes the change feed's lock and returns a row, or returns none if another transaction has the lock.
	tryLockFeed string
	// tryLockShard takes the lock of rollup shard $1 until the transaction ends, and returns whether it got the lock.
	// It applies backgroundLockTimeout.
	tryLockShard string
	// addTotals adds to the click totals of links. It applies backgroundLockTimeout.
	addTotals string
	// totalsArgs returns the arguments for one or more runs of addTotals. The increments must be in order of link ID.
	totalsArgs func(increments []totalIncrement) [][]any

	// The following fields are fragments of statements.

	// nowMillis is the time by the database's clock, in Unix milliseconds.
	nowMillis string
	// greatest is the function that returns the highest of its arguments.
	greatest string
	// reuseIndexHint follows the links table in a FROM clause, and makes the query use the index on reuse_hash.
	reuseIndexHint string
	// inTextArray follows a text column, and requires its value to be in the JSON array $1.
	inTextArray string
	// inIntegerArray is inTextArray for an integer column.
	inIntegerArray string
	// likeNoCase is the LIKE operator that ignores the case of ASCII letters.
	likeNoCase string
	// joinLink joins the links table as l on the ID column %s, in a way that keeps the planner from reading it first.
	joinLink string
	// linksByKeys is a FROM clause with the links table as l. It has the links whose keys are in the JSON object $1,
	// whose names are codes and may repeat, and whose values are the IDs of domains.
	linksByKeys string
	// positionsTable is a table p with the columns id and created_at. It has a row for each member of the JSON object
	// %s, whose names are IDs.
	positionsTable string
	// totalsOfZones is a FROM clause with link_totals as t. It has the totals of the zones whose IDs are in the JSON
	// array $1; see click_zones.go.
	totalsOfZones string
	// keepHigherBound ends an INSERT into click_zones, for zones that may have a bound already.
	keepHigherBound string
	// seekID follows the ID in a row comparison such as (created_at, id) < ($1, $2), so that the index seeks by the ID
	// as well as by the first column.
	seekID string

	// chunkSize is how many index entries each statement of a long scan reads.
	chunkSize int
}

// linkOf returns joinLink for an ID column.
func (d *dialect) linkOf(idColumn string) string { return fmt.Sprintf(d.joinLink, idColumn) }

// Package sqldb holds all of Atajo's SQL. The database is the only truth:
// everything else that holds links is a cache, which the change feed corrects.
package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/pressly/goose/v3"
)

// DB is an open database. Its queries are grouped in a store for each subject.
// It is safe for concurrent use.
type DB struct {
	*engine

	Links       *LinkStore
	Tags        *TagStore
	ClickLimits *ClickLimitStore
	Clicks      *ClickStore
	Rollups     *RollupStore
	Feed        *FeedStore
	Users       *UserStore
	Keys        *KeyStore
	Tokens      *TokenStore
	Domains     *DomainStore
	Blocks      *BlockStore
	Settings    *SettingStore
	Instances   *InstanceStore
	Uploads     *UploadStore
}

func newDB(e *engine) *DB {
	rollups := &RollupStore{engine: e}
	return &DB{
		engine:      e,
		Links:       newLinkStore(e, rollups),
		Tags:        &TagStore{engine: e},
		ClickLimits: newClickLimitStore(e),
		Clicks:      &ClickStore{engine: e},
		Rollups:     rollups,
		Feed:        &FeedStore{engine: e},
		Users:       &UserStore{engine: e},
		Keys:        &KeyStore{engine: e},
		Tokens:      &TokenStore{engine: e},
		Domains:     &DomainStore{engine: e},
		Blocks:      &BlockStore{engine: e},
		Settings:    &SettingStore{engine: e},
		Instances:   &InstanceStore{engine: e},
		Uploads:     &UploadStore{engine: e},
	}
}

// engine is what all stores share: the connections to SQLite or PostgreSQL, and its dialect of SQL.
type engine struct {
	dialect dialect
	pools
	installation Installation

	checkpoints *checkpointer // nil unless there is a need
	logErasure  *logErasure   // nil unless the engine is SQLite
	scanTurns   chan struct{} // holds a value for each long scan that is running
}

// pools keeps each kind of work from starving the others of connections.
type pools struct {
	lookups *sql.DB // redirects
	feed    *sql.DB
	keys    *sql.DB // checking who calls
	reads   *sql.DB // the API and the command line
	lists   *sql.DB // lists of links and tags
	writes  *sql.DB
	clicks  *sql.DB // recording and folding
}

func newPool(connector driver.Connector, size int) *sql.DB {
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(size)
	db.SetMaxIdleConns(size)
	return db
}

func (p pools) close() error {
	var errs []error
	for _, db := range []*sql.DB{p.lookups, p.feed, p.keys, p.reads, p.lists, p.clicks, p.writes} {
		errs = append(errs, db.Close())
	}
	return errors.Join(errs...)
}

// dialect holds the SQL that differs between engines. All other statements run
// unchanged on each.
type dialect struct {
	goose      goose.Dialect
	migrations string // the folder
	pipelines  bool   // the driver is pgx

	readIDCounter string // returns a link ID above all that were reserved before there were id_blocks
	readLocation  string // returns text that differs in a copy of the database; empty if there is none
	lockFeed      string // waits for other changes to end; empty if transactions take turns anyway
	tryLockFeed   string // returns a row unless another transaction has the feed's lock
	lockShard     string // $1: a shard; returns whether this transaction has it to itself
	addTotals     string // $1: a JSON object of clicks<<32 + bots by link ID, in order of ID
	byReuseHash   string // makes a query on links use that index
	amongTexts    string // follows a column; $1: a JSON array of the values that it may have
	amongNumbers  string // the same for a column of integers
	pausing       string // %s: an ID; a true condition that paces a long statement; empty if that runs on a server
	likeNoCase    string // the operator that matches ASCII without regard to case
	joinLink      string // %s: an ID; joins its link as l, which the planner must not read first
	seekID        string // follows the ID in a comparison of rows, so that an index seeks by it too

	stride int // index entries for each statement of a long scan
}

// ErrNoDatabase means that there is no installation to open.
var ErrNoDatabase = errors.New("there is no Atajo database")

// Mode says what opening does when there is no installation yet.
type Mode bool

// The modes of opening.
const (
	MustExist Mode = false
	MayCreate Mode = true
)

// setUp brings the schema up to date, and loads the Installation.
func (s *DB) setUp(ctx context.Context) error {
	if err := s.migrate(ctx); err != nil {
		return err
	}
	return s.install(ctx)
}

// Close closes all connections.
func (s *DB) Close() error {
	s.logErasure.try(context.Background())
	return s.close()
}

// querier is a pool or a transaction.
type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// scanner is one row of a result.
type scanner interface {
	Scan(dest ...any) error
}

// each calls visit for every row of a query.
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

// collect returns every row of a query.
func collect[T any](ctx context.Context, q querier, scan func(scanner) (T, error), query string, args ...any) ([]T, error) {
	var items []T
	err := each(ctx, q, func(row scanner) error {
		item, err := scan(row)
		items = append(items, item)
		return err
	}, query, args...)
	return items, err
}

// scanValue reads a row of one column.
func scanValue[T any](row scanner) (value T, err error) {
	err = row.Scan(&value)
	return value, err
}

// affected runs a statement and returns the number of rows that it changed.
func affected(ctx context.Context, q querier, query string, args ...any) (int64, error) {
	result, err := q.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

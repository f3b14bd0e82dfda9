package sqldb

import (
	"context"
	"errors"
	"sync/atomic"

	"atajo/internal/lib/ratelimit"
)

// ErrNoDatabase means that there is no installation to open.
var ErrNoDatabase = errors.New("there is no Atajo database")

// Mode says what OpenSQLite and OpenPostgres do when there is no installation yet.
type Mode bool

const (
	// MustExist fails with ErrNoDatabase, and creates nothing.
	MustExist Mode = false
	// MayCreate creates the installation.
	MayCreate Mode = true
)

// DB is an open database. Its queries are grouped in a store for each subject. It is safe for concurrent use.
type DB struct {
	*engine

	Links       *LinkStore
	Routes      *RouteReader // look-ups for redirects
	Tags        *TagStore
	Search      *SearchStore     // the index for searches
	ClickLimits *ClickLimitStore // the maxClicks of links
	Clicks      *ClickStore      // incoming batches of clicks
	Rollups     *RollupStore     // hourly and daily click statistics
	ClickLog    *ClickLogStore   // single clicks
	Targets     *TargetStore     // the URLs that single clicks refer to
	Leases      *LeaseStore      // jobs that one process does at a time
	Feed        *FeedStore       // the change feed that invalidates caches
	Accounts    *AccountStore    // users and teams alike
	Users       *UserStore
	Teams       *TeamStore
	Audit       *AuditStore
	Keys        *KeyStore   // API keys
	Tokens      *TokenStore // sign-in sessions and password reset tokens
	Domains     *DomainStore
	Misses      *MissStore // unknown codes that visitors ask for
	Webhooks    *WebhookStore
	Shares      *ShareStore // secret addresses of statistics
	Blocks      *BlockStore // single blocked hosts and URLs
	Blocklists  *BlocklistStore
	Makers      *MakerStore // the addresses behind anonymous links, as hashes
	Reports     *ReportStore
	Settings    *SettingStore
	Instances   *InstanceStore // the identity of this copy of the database
	Uploads     *UploadStore   // files that wait to be imported
	Idempotency *IdempotencyStore

	IdempotencyKeys *IdempotencyKeyStore // the answers to creates that may be retried

	Reassignments *ReassignmentStore // jobs that move all links of an account

	Certificates *CertificateStore // for HTTPS
	ACME         *ACMEStore        // the accounts and challenges by which certificates are ordered
}

// engine is the state that all stores share: the connections to SQLite or PostgreSQL, and its dialect of SQL.
type engine struct {
	pools
	dialect      dialect
	installation Installation
	retries      retryQueues // the writes that may have to wait for a locked row

	sqlitePath string        // the database file; empty for PostgreSQL
	primary    *endpoint     // nil except for PostgreSQL
	eraser     *eraser       // nil except for SQLite
	scanSlots  chan struct{} // a semaphore that limits how many long scans run at once
	busy       *atomic.Bool  // as DB.SetBusy has set it

	userScans *ratelimit.Slots // lets each user hold or wait for one of scanSlots at a time
}

func newDB(e *engine) *DB {
	e.userScans = newUserScans()
	rollups := &RollupStore{engine: e}
	links := newLinkStore(e, rollups)
	db := &DB{
		engine:      e,
		Links:       links,
		Routes:      newRouteReader(e.lookups, e.dialect),
		Tags:        &TagStore{engine: e},
		Search:      &SearchStore{engine: e, segmentSize: defaultSegmentSize},
		ClickLimits: newClickLimitStore(e),
		Clicks:      &ClickStore{engine: e},
		Rollups:     rollups,
		ClickLog:    &ClickLogStore{engine: e},
		Targets:     &TargetStore{engine: e},
		Leases:      &LeaseStore{engine: e},
		Feed:        &FeedStore{engine: e},
		Accounts:    &AccountStore{engine: e},
		Teams:       &TeamStore{engine: e},
		Audit:       &AuditStore{engine: e, links: links},
		Users:       &UserStore{engine: e},
		Keys:        &KeyStore{engine: e},
		Tokens:      &TokenStore{engine: e},
		Domains:     &DomainStore{engine: e},
		Misses:      &MissStore{engine: e},
		Reports:     &ReportStore{engine: e, bounds: defaultReportBounds()},
		Webhooks:    &WebhookStore{engine: e},
		Shares:      &ShareStore{engine: e},
		Blocks:      &BlockStore{engine: e},
		Blocklists:  &BlocklistStore{engine: e},
		Makers:      &MakerStore{engine: e},
		Settings:    &SettingStore{engine: e},
		Instances:   &InstanceStore{engine: e},
		Uploads:     &UploadStore{engine: e},
		Idempotency: &IdempotencyStore{engine: e},
	}
	db.Certificates = &CertificateStore{engine: e}
	db.ACME = &ACMEStore{engine: e}
	db.IdempotencyKeys = &IdempotencyKeyStore{engine: e}
	db.Reassignments = &ReassignmentStore{engine: e, links: db.Links, users: db.Users}
	return db
}

// SetBusy says whether redirects need a good part of a core. While they do, other work gives up some of its speed
// for their sake: the commits of creates are kept apart, SQLite's checkpoints are small, and statistics are read at a
// lower priority.
func (db *DB) SetBusy(busy bool) { db.busy.Store(busy) }

// IsBusy returns what SetBusy was told last.
func (db *DB) IsBusy() bool { return db.busy.Load() }

// Ping returns an error unless the database answers a query.
func (db *DB) Ping(ctx context.Context) error {
	_, err := scanValue[int64](db.reads.QueryRowContext(ctx, `SELECT id FROM feed_state WHERE id = 1`))
	return wrap("ping", err)
}

// Close closes all connections. On SQLite it first tries to erase any deleted data that is still in the files.
func (db *DB) Close() error {
	db.eraser.eraseIfRequested(context.Background())
	return db.closePools()
}

package dataset

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/storage/sqldb"
)

// The numbers of users and of distinct tags in a Database.
const (
	memberCount = 50
	tagCount    = 200
)

// Database is an Atajo database whose links are written straight to its tables, as the rows that creating them through
// the API would have left. The popularity of owners and of tags follows a Zipf distribution.
type Database struct {
	// DataDir is the data directory for a server on this database. With SQLite it holds the database file.
	DataDir string
	// PostgresURL is empty for SQLite.
	PostgresURL string
	// Rand is the source of all the database's random content.
	Rand *rand.Rand
	// Members own the links. The first owns the most.
	Members []auth.Account
	// Tags are the tags that links may have. The first is the most used.
	Tags []string

	// Size is the number of links that Grow has written.
	Size int
	// Clicks is the sum of the click totals that Grow has written.
	Clicks int64
	// Sample is spread evenly over the links that the latest call of Grow added.
	Sample []Link
	// IndexTime is how long the latest call of Grow took to add its links to the search index.
	IndexTime time.Duration
	// DeepPosition is the position of one of the oldest links, near the end of a list that starts with the newest.
	DeepPosition sqldb.Position
}

// NewDatabase creates a database that has members and no links. It uses SQLite in dataDir if postgresURL is empty.
func NewDatabase(ctx context.Context, rng *rand.Rand, dataDir, postgresURL string) (*Database, error) {
	d := &Database{DataDir: dataDir, PostgresURL: postgresURL, Rand: rng}
	for range tagCount {
		d.Tags = append(d.Tags, RandomWord(rng, 5+rng.IntN(8)))
	}

	db, err := d.open(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for i := range memberCount {
		member, err := db.Users.Create(ctx, audit.Server(), fmt.Sprint("member-", i), auth.RoleMember)
		if err != nil {
			return nil, err
		}
		d.Members = append(d.Members, member)
	}
	return d, nil
}

// Engine returns "SQLite" or "PostgreSQL".
func (d *Database) Engine() string {
	if d.isSQLite() {
		return "SQLite"
	}
	return "PostgreSQL"
}

func (d *Database) isSQLite() bool {
	return d.PostgresURL == ""
}

func (d *Database) sqliteFile() string {
	return filepath.Join(d.DataDir, "atajo.db")
}

// open opens the database through Atajo's own storage layer, which creates the schema if it is missing.
func (d *Database) open(ctx context.Context) (*sqldb.DB, error) {
	if d.isSQLite() {
		return sqldb.OpenSQLite(ctx, d.sqliteFile(), sqldb.MayCreate)
	}
	return sqldb.OpenPostgres(ctx, sqldb.Postgres{URL: d.PostgresURL}, sqldb.MayCreate)
}

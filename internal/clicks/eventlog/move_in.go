package eventlog

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"atajo/internal/storage/sqldb"
)

// Each copy of a database ships to a table of its own, which has a random name. The database records that name, and the
// instance that it belongs to (sqldb.Home). So two installations can share one ClickHouse database, and a table that is
// missing shows that clicks are.
//
// A restored backup cannot be told from a staging copy, whose original is still running. Either therefore starts with a
// copy of the table that it names, and never changes that table.

const (
	// copyTimeout bounds setting up a table that starts as a copy of another.
	copyTimeout = 30 * time.Minute
	// tableSuffixLength is the length of the random part of a table's name.
	tableSuffixLength = 8
)

// findTarget returns the table to ship to. If this instance has none, it sets one up.
func (s *shipper) findTarget(ctx context.Context) (*target, error) {
	home, err := s.db.ClickLog.Home(ctx)
	if err != nil {
		return nil, err
	}
	if known := s.target.Load(); known != nil && known.home == home {
		return known, nil
	}
	s.target.Store(nil)
	if s.newTable == home.Table {
		s.newTable = "" // A move that seemed to fail has been committed.
	}

	found, err := s.lookUp(ctx, home)
	if err != nil {
		return nil, err
	}
	isOwn, err := s.owns(ctx, home)
	if err != nil {
		return nil, err
	}
	switch {
	case found == nil || !isOwn:
		found, err = s.moveToNewTable(ctx, home, found)
	case home.LeftAt != 0:
		found.home.LeftAt = 0
		err = s.db.ClickLog.MoveHome(ctx, home, found.home, sqldb.Gap{})
	}
	if err != nil {
		return nil, err
	}
	s.hasOwnedHome = true
	s.target.Store(found)
	return found, nil
}

// lookUp returns the table that home names, or nil if this ClickHouse does not have it.
func (s *shipper) lookUp(ctx context.Context, home sqldb.Home) (*target, error) {
	if home.Table == "" {
		return nil, nil
	}
	table, err := s.client.Table(home.Table)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, shipmentTimeout)
	defer cancel()
	exists, err := table.Exists(ctx)
	if err != nil || !exists {
		return nil, err
	}
	return &target{Table: table, home: home}, nil
}

// owns reports whether this process may change the table that home names.
//
// Processes on one database can differ in their instance, such as one that has run since before a restore. The one that
// started earlier then follows the other, or they would copy the table back and forth. It does not follow a database
// that has never seen it, which has been put in place of its own.
func (s *shipper) owns(ctx context.Context, home sqldb.Home) (bool, error) {
	if home.Instance == s.instance || !s.hasOwnedHome {
		return home.Instance == s.instance, nil
	}
	return s.db.Instances.Has(ctx, s.instance)
}

// moveToNewTable creates a table and moves the log there. source is the table that home names, or nil if it is missing.
func (s *shipper) moveToNewTable(ctx context.Context, home sqldb.Home, source *target) (*target, error) {
	status, err := s.db.ClickLog.Status(ctx)
	if err != nil {
		return nil, err
	}
	created, err := s.createTable(ctx, source, status.DoneSeq)
	if err != nil {
		return nil, err
	}

	var gap sqldb.Gap
	if home.Table != "" && source == nil {
		gap = sqldb.Gap{Until: status.Now.Unix() + 1, Cause: sqldb.GapMoved}
		if home.LeftAt != 0 {
			gap.Until = home.LeftAt
		}
	}
	err = s.db.ClickLog.MoveHome(ctx, home, created.home, gap)
	if errors.Is(err, sqldb.ErrLogChanged) {
		return nil, errors.Join(err, created.Drop(ctx))
	}
	if err != nil {
		return nil, err
	}

	s.newTable = ""
	name := created.home.Table
	switch {
	case source != nil:
		s.log.Warn("this database is a copy or a restore, so it has taken a copy of its table in ClickHouse; "+
			"drop the former table if the original is gone", "table", name, "former_table", home.Table)
	case home.Table != "":
		s.log.Warn("this ClickHouse lacks the table of single clicks, so the log begins anew; check --clickhouse",
			"table", name, "former_table", home.Table)
	default:
		s.log.Info("single clicks are now kept in ClickHouse", "table", name)
	}
	return created, nil
}

// createTable creates a table with the clicks of source, which may be nil, that this database has shipped. Any later
// ones were recorded by the original after this copy was made.
func (s *shipper) createTable(ctx context.Context, source *target, doneSeq int64) (*target, error) {
	// An attempt that has failed leaves its table to the next, so that an outage does not litter the database.
	if s.newTable == "" {
		s.newTable = TablePrefix(s.db.Installation().ID) + strings.ToLower(rand.Text()[:tableSuffixLength])
	}
	table, err := s.client.Table(s.newTable)
	if err != nil {
		return nil, err
	}
	createCtx, cancel := context.WithTimeout(ctx, shipmentTimeout)
	defer cancel()
	if err := table.Create(createCtx); err != nil {
		return nil, err
	}
	if source != nil {
		copyCtx, cancel := context.WithTimeout(ctx, copyTimeout)
		defer cancel()
		if err := table.CopyFrom(copyCtx, source.Table, doneSeq); err != nil {
			return nil, err
		}
	}
	return &target{Table: table, home: sqldb.Home{Table: s.newTable, Instance: s.instance}}, nil
}

// TablePrefix returns how the names of an installation's tables in ClickHouse begin.
func TablePrefix(installationID string) string { return "clicks_" + installationID + "_" }

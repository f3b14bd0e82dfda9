package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// These are the values of dialect.nowMillis. A row that is pruned by its age gets its time from the database, so that
// a node whose clock is behind cannot make it look old.
const (
	postgresNowMillis = `(extract(epoch FROM clock_timestamp()) * 1000)::bigint`
	sqliteNowMillis   = `CAST(unixepoch('subsec') * 1000 AS INTEGER)`
)

// settingPruneClock is the name of the setting that holds a PruneClock.
const settingPruneClock = "prune_clock"

// Now returns the time by the database's clock, which is the one clock that all nodes share.
func (db *DB) Now(ctx context.Context) (time.Time, error) {
	millis, err := scanValue[int64](db.reads.QueryRowContext(ctx, `SELECT `+db.dialect.nowMillis))
	return time.UnixMilli(millis), wrap("read the database's clock", err)
}

// PruneClock is what pruning remembers of the database's clock, in order to notice that it has jumped.
type PruneClock struct {
	// Trusted is the last reading that was believed, or zero before the first one.
	Trusted time.Time
	// JumpedTo is the first reading that was far ahead of Trusted, or zero if there is none.
	JumpedTo time.Time
}

// PruneClock returns what SavePruneClock stored last.
func (s *SettingStore) PruneClock(ctx context.Context) (PruneClock, error) {
	value, err := scanValue[string](s.reads.QueryRowContext(ctx,
		`SELECT value FROM settings WHERE name = $1`, settingPruneClock))
	if errors.Is(err, sql.ErrNoRows) {
		return PruneClock{}, nil
	}
	if err != nil {
		return PruneClock{}, wrap("read the time of the last pruning", err)
	}
	var trusted, jumpedTo int64
	_, err = fmt.Sscan(value, &trusted, &jumpedTo)
	clock := PruneClock{Trusted: time.UnixMilli(trusted), JumpedTo: time.UnixMilli(jumpedTo)}
	return clock, wrap("read the time of the last pruning", err)
}

// SavePruneClock stores a PruneClock, to the millisecond.
func (s *SettingStore) SavePruneClock(ctx context.Context, clock PruneClock) error {
	value := fmt.Sprint(clock.Trusted.UnixMilli(), clock.JumpedTo.UnixMilli())
	return wrap("save the time of pruning", saveSetting(ctx, s.clicks, settingPruneClock, value))
}

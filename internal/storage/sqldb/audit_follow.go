package sqldb

import (
	"cmp"
	"context"
	"slices"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/lib/timeutil"
)

// This file reads the audit log in order of ID, for a reader that must not miss an entry.

const (
	// followWindow is how many events one call of Follow looks at.
	followWindow = 10_000
	// settlePoll is the pause between two looks at the transactions that Settle waits for.
	settlePoll = 20 * time.Millisecond
)

// End returns an entry ID above those of all entries that are committed. Entries below it may still appear, until a
// call of Settle has returned.
func (s *AuditStore) End(ctx context.Context) (int64, error) {
	last, err := scanValue[int64](s.reads.QueryRowContext(ctx, `SELECT COALESCE(MAX(id), 0) FROM audit_events`))
	return (last + 1) * audit.MaxEventLinks, wrap("read the end of the audit log", err)
}

// Settle waits until the transactions that are writing to the audit log have ended, but not for those that begin later.
//
// On PostgreSQL events can commit out of the order of their IDs. But a transaction locks the table before it takes an
// ID, and keeps that lock until its rows are visible. So the lock shows who may still add one, at no cost to writers.
func (s *AuditStore) Settle(ctx context.Context) error {
	if !s.dialect.hasRowLocks {
		return nil
	}
	awaited, err := s.listWriters(ctx)
	for err == nil && len(awaited) > 0 {
		if !timeutil.Sleep(ctx, settlePoll) {
			return wrap("wait for an open transaction on the audit log", ctx.Err())
		}
		var writers []string
		writers, err = s.listWriters(ctx)
		awaited = slices.DeleteFunc(awaited, func(id string) bool { return !slices.Contains(writers, id) })
	}
	return wrap("list the writers of the audit log", err)
}

func (s *AuditStore) listWriters(ctx context.Context) ([]string, error) {
	return collect(ctx, s.reads, scanValue[string], `
		SELECT virtualtransaction FROM pg_locks
		WHERE relation = 'audit_events'::regclass AND mode = 'RowExclusiveLock' AND granted
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
}

// FollowQuery selects entries of the audit log by ID.
type FollowQuery struct {
	// Owners are those whom the entries belong to, or whom they have taken a link from.
	Owners  auth.Owners
	Actions []audit.Action
	// From is the first entry ID to consider. End is an earlier result of AuditStore.End that has settled.
	From, End int64
	Limit     int
}

// AuditRun is a series of entries that have the same action.
type AuditRun struct {
	Entries []audit.Entry
	Next    int64 // FollowQuery.From for the next run
	// IsOpen is true if a later query from the same place could return a longer run.
	IsOpen bool
}

// Follow returns the first run of the entries that a query selects. It may be empty although Next is below q.End.
func (s *AuditStore) Follow(ctx context.Context, q FollowQuery) (AuditRun, error) {
	first := q.From / audit.MaxEventLinks
	end := min(q.End/audit.MaxEventLinks, first+followWindow)
	if first >= end {
		return AuditRun{Next: q.From}, nil
	}
	events, isCut, err := s.findRun(ctx, q, first, end)
	if err != nil || len(events) == 0 {
		return AuditRun{Next: end * audit.MaxEventLinks}, wrap("follow the audit log", err)
	}
	count := countChunk(events)
	entries, err := s.readEntries(ctx, events[:count])
	if err != nil {
		return AuditRun{}, wrap("follow the audit log", err)
	}
	entries = slices.DeleteFunc(entries, func(e audit.Entry) bool { return e.ID < q.From })
	slices.SortFunc(entries, func(a, b audit.Entry) int { return cmp.Compare(a.ID, b.ID) })
	if len(entries) > q.Limit {
		return AuditRun{Entries: entries[:q.Limit], Next: entries[q.Limit].ID}, nil
	}
	next := (events[count-1].ID + 1) * audit.MaxEventLinks
	return AuditRun{Entries: entries, Next: next, IsOpen: !isCut && count == len(events)}, nil
}

// findRun returns the selected events with IDs from first and below end, as far as they have the same action. isCut is
// true if one with another action follows them.
func (s *AuditStore) findRun(
	ctx context.Context, q FollowQuery, first, end int64,
) (events []sizedEvent, isCut bool, err error) {
	// The expressions keep both planners to the primary key.
	w := &where{}
	w.add(`id >= %s`, first)
	w.add(`id < %s`, end)
	if !q.Owners.All() {
		w.add(`%s IN (owner_id + 0, former_owner_id + 0)`, q.Owners.OwnerID())
	}
	actions := `''`
	for _, action := range q.Actions {
		actions += `, ` + w.bind(string(action))
	}
	query := `SELECT at, id, ` + eventBytes + `, action FROM audit_events WHERE ` + w.String() +
		` AND action || '' IN (` + actions + `) ORDER BY id LIMIT ` + w.bind(q.Limit)

	var runAction string
	err = each(ctx, s.lists, func(row scanner) error {
		var action string
		event, err := scanSizedEvent(longerRow{row, []any{&action}})
		if err != nil {
			return err
		}
		runAction = cmp.Or(runAction, action)
		isCut = action != runAction
		if isCut {
			return errEnough
		}
		events = append(events, event)
		return nil
	}, query, w.args...)
	return events, isCut, ignoreEnough(err)
}

// EachByID calls visit with those of the links that exist, in the order of ids, until it returns false. It holds a
// bounded amount of their text at a time.
func (s *LinkStore) EachByID(ctx context.Context, ids []int64, visit func(*link.Link) bool) error {
	query := `SELECT ` + sizedLinkColumns() + ` FROM links l ` + linkJoins +
		` WHERE l.id ` + s.dialect.inIntegerArray + ` AND NOT l.deleted`
	links, err := collect(ctx, s.lists, scanSizedLink, query, jsonArray(ids))
	if err != nil {
		return wrap("read links", err)
	}
	places := make(map[int64]int, len(ids))
	for i, id := range slices.Backward(ids) {
		places[id] = i
	}
	slices.SortFunc(links, func(a, b sizedLink) int { return places[a.ID] - places[b.ID] })
	return ignoreEnough(eachWhole(ctx, s.lists, &s.dialect, links, func(l *link.Link) error {
		if !visit(l) {
			return errEnough
		}
		return nil
	}))
}

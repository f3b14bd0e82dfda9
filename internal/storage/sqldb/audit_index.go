package sqldb

// This file finds the events of a page of the audit log. One event can name 1,000 links, so the queries here read only
// positions and sizes, and audit_read.go then reads as many of the events as the page needs.

import (
	"context"
	"slices"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
)

// eventBytes is the size of an event's text. Neither database reads a value to measure it.
const eventBytes = `octet_length(changes) + octet_length(links)`

// AuditQuery selects entries of the audit log.
type AuditQuery struct {
	// Owners are the accounts that the entries belong to, or that they have taken a link from. It is ignored if
	// AllOwners is set.
	Owners    []int64
	AllOwners bool
	Actor     string       // in any letter case; empty for all
	Action    audit.Action // empty for all
	From, To  time.Time    // To is exclusive

	// After is the position of the entry before the first one to return, or nil to start at the end of the range. Its
	// Rank is the entry's time in Unix milliseconds.
	After *Position
	// Reverse lists the oldest first.
	Reverse bool
	Limit   int
}

// sizedEvent is an event that has not been read yet.
type sizedEvent struct {
	Position
	bytes int
}

func (e sizedEvent) size() int { return e.bytes }

func scanSizedEvent(row scanner) (e sizedEvent, err error) {
	err = row.Scan(&e.Rank, &e.ID, &e.bytes)
	return e, err
}

// equality is a filter on one column that has an index.
type equality struct {
	column string
	value  any
}

// indexRanges returns the filters of each range of an index that holds some of the query's events. The first filter of
// a range is the one to seek by: the one that is likely to match the fewest events. Most events are about links.
func (q AuditQuery) indexRanges() [][]equality {
	var rare, common []equality
	if q.Actor != "" {
		common = append(common, equality{`actor_key`, link.Fold(q.Actor)})
	}
	switch action := (equality{`action`, string(q.Action)}); {
	case q.Action.IsOnLink():
		common = append(common, action)
	case q.Action != "":
		rare = append(rare, action)
	}
	if q.AllOwners {
		return [][]equality{slices.Concat(rare, common)}
	}
	var ranges [][]equality
	for _, owner := range q.Owners {
		ranges = append(ranges,
			slices.Concat(rare, []equality{{`owner_id`, owner}}, common),
			slices.Concat([]equality{{`former_owner_id`, owner}}, rare, common))
	}
	return ranges
}

// addTo adds the filter to a query. Only the first filter may use its index, because SQLite has no statistics by which
// to choose one. The others compare an expression that leaves the column's value as it is.
func (e equality) addTo(w *where) {
	expression := e.column
	if len(w.conditions) > 0 {
		expression += ` + 0`
		if _, isText := e.value.(string); isText {
			expression = e.column + ` || ''`
		}
	}
	w.add(expression+` = %s`, e.value)
}

// addBounds limits a query to the range of time, and to the event of q.After and those that follow it. Each end gets
// only its tighter bound, so that the index seeks by that one.
func (q AuditQuery) addBounds(w *where, d *dialect) {
	from, to := q.From.UnixMilli(), q.To.UnixMilli()
	var event *Position
	if q.After != nil {
		event = &Position{Rank: q.After.Rank, ID: q.After.ID / audit.MaxEventLinks}
	}
	if event != nil && q.Reverse && event.Rank >= from {
		w.addPosition(d, `at`, `id`, `>=`, event)
	} else {
		w.add(`at >= %s`, from)
	}
	if event != nil && !q.Reverse && event.Rank < to {
		w.addPosition(d, `at`, `id`, `<=`, event)
	} else {
		w.add(`at < %s`, to)
	}
}

// compare orders two positions as the query lists them.
func (q AuditQuery) compare(a, b Position) int {
	if q.Reverse {
		return a.Compare(b)
	}
	return b.Compare(a)
}

// findEvents returns enough events for q.Limit entries, in the query's order.
func findEvents(ctx context.Context, db querier, d *dialect, q AuditQuery) ([]sizedEvent, error) {
	limit := q.Limit + 1 // The event of q.After may have no entry left.
	var events []sizedEvent
	for _, filters := range q.indexRanges() {
		w := &where{}
		for _, filter := range filters {
			filter.addTo(w)
		}
		q.addBounds(w, d)
		query := `SELECT at, id, ` + eventBytes + ` FROM audit_events WHERE ` + w.String() +
			` ORDER BY ` + direction(q.Reverse).orderBy(`at`, `id`) + ` LIMIT ` + w.bind(limit)
		found, err := collect(ctx, db, scanSizedEvent, query, w.args...)
		if err != nil {
			return nil, err
		}
		events = append(events, found...)
		slices.SortFunc(events, func(a, b sizedEvent) int { return q.compare(a.Position, b.Position) })
		events = slices.Compact(events) // A move between two of the owners is in two ranges.
		events = events[:min(len(events), limit)]
	}
	return events, nil
}

// Prune deletes some of the events from before a time, and reports whether there may be more. It keeps the newest
// event however old that is, because SQLite would otherwise give out the same IDs again.
func (s *AuditStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	old, err := collect(ctx, s.reads, scanSizedEvent, `
		SELECT at, id, `+eventBytes+` FROM audit_events WHERE at < $1 AND id + 0 < (SELECT MAX(id) FROM audit_events)
		ORDER BY at, id LIMIT $2`, before.UnixMilli(), maxPruneRows)
	if err != nil || len(old) == 0 {
		return false, wrap("prune the audit log", err)
	}
	count := paging.CountThatFit(old, sizedEvent.size)
	err = s.retryWhileLocked(ctx, retryKey{operation: "prune audit log"}, func() error {
		statement := `DELETE FROM audit_events WHERE id ` + s.dialect.inIntegerArray + ` AND ` + s.dialect.limitLockWait
		_, err := s.clicks.ExecContext(ctx, statement, eventIDs(old[:count]))
		return err
	})
	return count < len(old) || count == maxPruneRows, wrap("prune the audit log", err)
}

// eventIDs returns the argument of dialect.inIntegerArray for some events.
func eventIDs(events []sizedEvent) string {
	ids := make([]int64, len(events))
	for i, event := range events {
		ids[i] = event.ID
	}
	return jsonArray(ids)
}

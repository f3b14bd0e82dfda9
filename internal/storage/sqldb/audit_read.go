package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"atajo/internal/core/audit"
	"atajo/internal/core/paging"
)

// eventChunkBytes is about how much text of events one statement reads. It is enough for a page of small events, and
// for few of those that could each fill a page.
const eventChunkBytes = 256 << 10

// PositionOfEntry returns the place of an entry in the audit log, for AuditQuery.After.
func PositionOfEntry(entry audit.Entry) Position {
	return Position{Rank: entry.At.UnixMilli(), ID: entry.ID}
}

// List returns the entries that a query selects, newest first. Those of a link that still exists have their changes
// from its history. If the entries take more than paging.MaxBytes, it returns those that fit, with paging.ErrTruncated.
func (s *AuditStore) List(ctx context.Context, q AuditQuery) ([]audit.Entry, error) {
	events, err := findEvents(ctx, s.lists, &s.dialect, q)
	if err != nil {
		return nil, wrap("read the audit log", err)
	}
	var entries []audit.Entry
	for len(events) > 0 && len(entries) < q.Limit {
		count := countChunk(events)
		chunk, err := s.readEntries(ctx, events[:count])
		if err != nil {
			return nil, wrap("read the audit log", err)
		}
		events = events[count:]

		chunk = slices.DeleteFunc(chunk, func(entry audit.Entry) bool {
			return q.After != nil && q.compare(PositionOfEntry(entry), *q.After) <= 0
		})
		slices.SortFunc(chunk, func(a, b audit.Entry) int { return q.compare(PositionOfEntry(a), PositionOfEntry(b)) })
		entries = append(entries, chunk[:min(len(chunk), q.Limit-len(entries))]...)
	}
	return s.withHistory(ctx, entries)
}

// countChunk returns how many of the first events to read together.
func countChunk(events []sizedEvent) int {
	return paging.CountThatFit(events, func(e sizedEvent) int { return e.bytes * (paging.MaxBytes / eventChunkBytes) })
}

// readEntries returns the entries of some events, in no particular order.
func (s *AuditStore) readEntries(ctx context.Context, events []sizedEvent) ([]audit.Entry, error) {
	byEvent, err := collect(ctx, s.lists, scanEntries, `
		SELECT e.id, e.at, e.actor, e.front_end, e.key_id, e.action, e.owner_id, COALESCE(u.name, ''),
			e.former_owner_id, e.subject, e.changes, e.links
		FROM audit_events e LEFT JOIN users u ON u.id = e.owner_id WHERE e.id `+s.dialect.inIntegerArray,
		eventIDs(events))
	return slices.Concat(byEvent...), err
}

// scanEntries reads one event, and returns an entry for each of its links, or one entry if it has none.
func scanEntries(row scanner) ([]audit.Entry, error) {
	var (
		entry                         audit.Entry
		at, keyID, owner, formerOwner sql.NullInt64
		changes, encodedLinks         []byte
	)
	err := row.Scan(&entry.ID, &at, &entry.Actor.Name, &entry.Actor.FrontEnd, &keyID, &entry.Action,
		&owner, &entry.OwnerName, &formerOwner, &entry.Subject, &changes, &encodedLinks)
	if err != nil {
		return nil, err
	}
	entry.ID *= audit.MaxEventLinks
	entry.At = timeFromMillis(at)
	entry.Actor.KeyID = keyID.Int64
	entry.Owner = owner.Int64
	entry.FormerOwner = formerOwner.Int64
	if len(changes) > 0 {
		if err := json.Unmarshal(changes, &entry.Changes); err != nil {
			return nil, err
		}
	}
	if len(encodedLinks) == 0 {
		return []audit.Entry{entry}, nil
	}

	var links []audit.LinkRef
	if err := json.Unmarshal(encodedLinks, &links); err != nil {
		return nil, err
	}
	entries := make([]audit.Entry, len(links))
	for i, ref := range links {
		entries[i] = entry
		entries[i].ID += int64(i)
		entries[i].Subject = ref.Subject
		entries[i].Link = ref
	}
	return entries, nil
}

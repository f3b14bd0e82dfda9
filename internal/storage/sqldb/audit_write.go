package sqldb

import (
	"context"
	"encoding/json"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
)

// eventColumns are the columns of audit_events that an event gives, in the order of eventValues.
const eventColumns = `actor, front_end, key_id, action, owner_id, former_owner_id, subject, changes, links, actor_key`

// AuditStore reads and writes the audit log. Each store that changes something appends the event itself, in the
// transaction of the change.
type AuditStore struct {
	*engine
	links *LinkStore
}

// Record appends an event that goes with no change, such as an export. It does not take the feed's lock.
func (s *AuditStore) Record(ctx context.Context, event audit.Event) error {
	_, err := s.writes.ExecContext(ctx, insertEvent(&s.dialect), eventValues(event)...)
	return wrap("write the audit log", err)
}

// appendEvents adds events to the audit log. They are dated by the database's clock, which all nodes share.
func appendEvents(ctx context.Context, tx transaction, events ...audit.Event) error {
	argSets := make([][]any, len(events))
	for i, event := range events {
		argSets[i] = eventValues(event)
	}
	_, err := tx.execEach(ctx, insertEvent(tx.dialect), argSets)
	return wrap("write the audit log", err)
}

func insertEvent(d *dialect) string {
	return `INSERT INTO audit_events (` + eventColumns + `, at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, ` + d.nowMillis + `)`
}

// eventValues returns the arguments for eventColumns.
func eventValues(e audit.Event) []any {
	var changes, links []byte
	if len(e.Changes) > 0 {
		changes, _ = json.Marshal(e.Changes) // The values have been encoded once already.
	}
	if len(e.Links) > 0 {
		links, _ = json.Marshal(e.Links) // Marshal cannot fail for numbers and strings.
	}
	return []any{
		e.Actor.Name, string(e.Actor.FrontEnd), nullIfZero(e.Actor.KeyID), string(e.Action),
		nullIfZero(e.Owner), nullIfZero(e.FormerOwner), e.Subject, string(changes), string(links),
		link.Fold(e.Actor.Name),
	}
}

// linkEvent returns the event of an action on one link.
func linkEvent(by audit.Actor, action audit.Action, l *link.Link) audit.Event {
	return audit.Event{Actor: by, Action: action, Owner: l.Owner, Links: []audit.LinkRef{audit.RefOf(l)}}
}

// linkEventList collects one action on many links in as few events as possible. The zero value is ready to use.
type linkEventList struct {
	events []audit.Event
	latest map[actorAndOwner]int // an index into events
}

type actorAndOwner struct {
	actor audit.Actor
	owner int64
}

func (list *linkEventList) add(by audit.Actor, action audit.Action, l *link.Link) {
	key := actorAndOwner{actor: by, owner: l.Owner}
	i, found := list.latest[key]
	if found && len(list.events[i].Links) < audit.MaxEventLinks {
		list.events[i].Links = append(list.events[i].Links, audit.RefOf(l))
		return
	}
	if list.latest == nil {
		list.latest = map[actorAndOwner]int{}
	}
	list.latest[key] = len(list.events)
	list.events = append(list.events, linkEvent(by, action, l))
}

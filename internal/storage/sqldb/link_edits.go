package sqldb

import (
	"context"
	"encoding/json"
	"slices"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
)

// linkEdit is an edit that changes something in a link, and is yet to be stored.
type linkEdit struct {
	before, after *link.Link
	changes       audit.Changes
	revertedTo    int64 // the earlier version that the edit puts back, or 0
}

// saveEdits stores edited links as new versions, with their history and their events. A single edit and a step of a
// bulk edit both end here. It takes at most audit.MaxEventLinks edits.
func saveEdits(ctx context.Context, tx *changeTx, by audit.Actor, edits ...linkEdit) error {
	if err := addEditVersions(ctx, tx.transaction, by, edits); err != nil {
		return err
	}
	var before, after []*link.Link
	for _, edit := range edits {
		before = append(before, edit.before)
		after = append(after, edit.after)
		if err := markRevert(ctx, tx.transaction, edit.after, edit.revertedTo); err != nil {
			return err
		}
		if err := saveExternalID(ctx, tx, edit.before, edit.after); err != nil {
			return err
		}
	}
	if err := saveReplacedTargets(ctx, tx.transaction, edits); err != nil {
		return err
	}
	if err := saveEditedClickLimits(ctx, tx, edits); err != nil {
		return err
	}
	if err := saveLinkRows(ctx, tx, after...); err != nil {
		return err
	}
	if err := unscheduleDeletions(ctx, tx, before...); err != nil {
		return err
	}
	if err := scheduleDeletions(ctx, tx, after...); err != nil {
		return err
	}
	if err := saveEditedTags(ctx, tx, edits); err != nil {
		return err
	}
	if err := moveEditedClicks(ctx, tx, edits); err != nil {
		return err
	}
	return appendEvents(ctx, tx.transaction, eventsOfEdits(by, edits)...)
}

// saveEditedLink stores an edited link's own row, and its click limit.
func saveEditedLink(ctx context.Context, tx *changeTx, l *link.Link) error {
	if err := saveClickLimit(ctx, tx, l); err != nil {
		return err
	}
	return saveLinkRows(ctx, tx, l)
}

// saveEditedClickLimits stores the click limits that edits have changed. It leaves the rows of the others alone, since
// visits would wait for them.
func saveEditedClickLimits(ctx context.Context, tx *changeTx, edits []linkEdit) error {
	for _, edit := range edits {
		if edit.before.Opts().MaxClicks == edit.after.Opts().MaxClicks {
			continue
		}
		if err := saveClickLimit(ctx, tx, edit.after); err != nil {
			return err
		}
	}
	return nil
}

// saveLinkRows stores the rows that edited links have in the links table.
func saveLinkRows(ctx context.Context, tx *changeTx, links ...*link.Link) error {
	argSets := make([][]any, len(links))
	for i, l := range links {
		key := l.Key()
		tx.invalidate(key)
		argSets[i] = append(editableValues(l), l.Version, l.UpdatedAt.UnixMilli(), key.Domain, key.Code)
	}
	_, err := tx.execEach(ctx, `
		UPDATE links SET (`+editableColumns+`, version, updated_at)
			= ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
		WHERE domain_id = $14 AND key = $15`, argSets)
	return wrap("update link", err)
}

// saveEditedTags rewrites only the rows of link_tags that edits have changed.
func saveEditedTags(ctx context.Context, tx *changeTx, edits []linkEdit) error {
	var removed, added []*link.Link
	for _, edit := range edits {
		removed = append(removed, withTagsMissingFrom(edit.before, edit.after))
		added = append(added, withTagsMissingFrom(edit.after, edit.before))
	}
	if err := deleteTags(ctx, tx, removed...); err != nil {
		return err
	}
	return insertTags(ctx, tx, added...)
}

// withTagsMissingFrom returns l with only those tags whose rows another version of it lacks. A row names the owner.
func withTagsMissingFrom(l, other *link.Link) *link.Link {
	if l.Owner != other.Owner {
		return l
	}
	reduced := *l
	reduced.Tags = slices.DeleteFunc(slices.Clone(l.Tags), func(tag string) bool {
		return slices.Contains(other.Tags, tag)
	})
	return &reduced
}

// moveEditedClicks calls moveClicks for the edits that have changed a link's owner.
func moveEditedClicks(ctx context.Context, tx *changeTx, edits []linkEdit) error {
	type move struct{ from, to int64 }
	linkIDs := map[move][]int64{}
	for _, edit := range edits {
		m := move{from: edit.before.Owner, to: edit.after.Owner}
		linkIDs[m] = append(linkIDs[m], edit.after.ID)
	}
	for m, ids := range linkIDs {
		if err := moveClicks(ctx, tx, ids, m.from, m.to); err != nil {
			return err
		}
	}
	return nil
}

// eventsOfEdits returns the events of stored edits. Edits whose events would differ only in the link share one.
func eventsOfEdits(by audit.Actor, edits []linkEdit) []audit.Event {
	type eventKey struct {
		owner, formerOwner int64
		changes            string
	}
	var events []audit.Event
	indexes := map[eventKey]int{}
	for _, edit := range edits {
		event := linkEvent(by, audit.LinkUpdated, edit.after)
		event.Links[0].RevertedTo = edit.revertedTo
		event.Changes = audit.RedactLink(edit.changes)
		if edit.after.Owner != edit.before.Owner {
			event.FormerOwner = edit.before.Owner
		}

		encoded, _ := json.Marshal(event.Changes) // The values have been encoded once already.
		key := eventKey{owner: event.Owner, formerOwner: event.FormerOwner, changes: string(encoded)}
		if i, found := indexes[key]; found {
			events[i].Links = append(events[i].Links, event.Links...)
			continue
		}
		indexes[key] = len(events)
		events = append(events, event)
	}
	return events
}

package sqldb

import (
	"context"
	"errors"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
)

// withHistory gives entries about links the values that the log itself does not hold, as far as those links still
// exist. It stops at paging.MaxBytes, with paging.ErrTruncated.
func (s *AuditStore) withHistory(ctx context.Context, entries []audit.Entry) ([]audit.Entry, error) {
	created, err := s.readCreatedLinks(ctx, entries)
	if err != nil {
		return nil, err
	}
	bytes := 0
	for i := range entries {
		entry := &entries[i]
		switch {
		case isCreation(*entry):
			entry.Changes, err = s.firstChanges(ctx, created[entry.Link.ID])
		case entry.Action == audit.LinkUpdated && entry.Changes.HasRedacted():
			entry.Changes, err = s.editChanges(ctx, *entry)
		}
		if err != nil {
			return nil, err
		}
		bytes += len(entry.Subject) + entry.Changes.Size()
		if bytes > paging.MaxBytes && i > 0 {
			return entries[:i], paging.ErrTruncated
		}
	}
	return entries, nil
}

func isCreation(entry audit.Entry) bool {
	return entry.Action == audit.LinkCreated || entry.Action == audit.LinkImported
}

// readCreatedLinks returns the links that the entries have created and that still exist, by ID.
func (s *AuditStore) readCreatedLinks(ctx context.Context, entries []audit.Entry) (map[int64]sizedLink, error) {
	var ids []int64
	for _, entry := range entries {
		if isCreation(entry) {
			ids = append(ids, entry.Link.ID)
		}
	}
	byID := make(map[int64]sizedLink, len(ids))
	if len(ids) == 0 {
		return byID, nil
	}
	query := `SELECT ` + sizedLinkColumns() + ` FROM links l ` + linkJoins +
		` WHERE l.id ` + s.dialect.inIntegerArray + ` AND NOT l.deleted`
	links, err := collect(ctx, s.lists, scanSizedLink, query, jsonArray(ids))
	for _, l := range links {
		byID[l.ID] = l
	}
	return byID, wrap("read the audit log's links", err)
}

// firstChanges returns the changes of a link's version 1. The zero sizedLink stands for a deleted link.
func (s *AuditStore) firstChanges(ctx context.Context, sized sizedLink) (audit.Changes, error) {
	changes := audit.Changes{"url": {Redacted: true}}
	if sized.Link == nil {
		return changes, nil
	}
	err := eachWhole(ctx, s.lists, &s.dialect, []sizedLink{sized}, func(l *link.Link) error {
		first, err := s.links.firstVersion(ctx, l)
		if err == nil {
			changes = first.Changes
		}
		return err
	})
	if errors.Is(err, link.ErrNotFound) {
		return changes, nil
	}
	return changes, err
}

// editChanges returns the changes of the version that an entry names, or the entry's own if the link has been deleted.
func (s *AuditStore) editChanges(ctx context.Context, entry audit.Entry) (audit.Changes, error) {
	byVersion, err := s.links.readChanges(ctx, entry.Link.ID, []int64{entry.Link.Version})
	if errors.Is(err, link.ErrNotFound) {
		return entry.Changes, nil
	}
	return byVersion[entry.Link.Version], err
}

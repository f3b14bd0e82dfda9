package webhooks

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/core/webhook"
	"atajo/internal/storage/sqldb"
)

// linkName stands for a link whose fields a webhook is not sent.
type linkName struct {
	Code     string `json:"code"`
	ShortURL string `json:"shortUrl"`
	Domain   string `json:"domain"`
	Deleted  bool   `json:"deleted,omitzero"`
	Moved    bool   `json:"moved,omitzero"` // to an owner whom the webhook does not cover
}

func (s *Service) nameOf(l *link.Link) linkName {
	return linkName{Code: l.Code, ShortURL: s.config.Domains.ShortURL(l), Domain: s.config.Domains.NameOf(l)}
}

// eventOf returns the event for an action of the audit log, or "" if it has none.
func eventOf(action audit.Action) webhook.Event {
	switch action {
	case audit.LinkCreated, audit.LinkImported:
		return webhook.LinkCreated
	case audit.LinkUpdated:
		return webhook.LinkUpdated
	case audit.LinkDeleted:
		return webhook.LinkDeleted
	default:
		return ""
	}
}

// followQuery selects the entries of the message that a webhook is retrying, or else those of its next one.
func followQuery(w *webhook.Webhook, end int64) sqldb.FollowQuery {
	position := w.Progress.Positions[webhook.LinkStream]
	query := sqldb.FollowQuery{
		Owners: w.Covers(), From: position.Entry, End: end, Limit: cmp.Or(position.Count, webhook.MaxItems),
	}
	events := w.Events
	if retry := w.Progress.Retry; retry != nil {
		events = []webhook.Event{retry.Event}
		query.Limit = retry.Items
		query.End = retry.Next.Entry + audit.MaxEventLinks - 1 // Follow rounds it down to the start of an event.
	}
	for _, action := range audit.Actions() {
		if slices.Contains(events, eventOf(action)) {
			query.Actions = append(query.Actions, action)
		}
	}
	return query
}

// readLinks reads the next page of link events. end is the settled end of the audit log.
func (s *Service) readLinks(ctx context.Context, w *webhook.Webhook, end int64) (page, error) {
	position := w.Progress.Positions[webhook.LinkStream]
	run, err := s.db.Audit.Follow(ctx, followQuery(w, end))
	if err != nil {
		return page{}, err
	}
	retry := w.Progress.Retry
	if retry != nil {
		run.Entries = slices.DeleteFunc(run.Entries, func(e audit.Entry) bool { return e.ID >= retry.Next.Entry })
	}
	result := page{next: position, more: run.Next < end, isOpen: run.IsOpen}
	result.next.Entry = run.Next
	if len(run.Entries) == 0 {
		return result, nil
	}

	items, err := s.encodeLinks(ctx, w, run.Entries)
	if err != nil {
		return page{}, err
	}
	result.count = len(items)
	result.coversRetry = retry != nil && len(items) == len(run.Entries) &&
		(len(items) == retry.Items || run.Next >= retry.Next.Entry)
	if len(items) < len(run.Entries) {
		result.next.Entry = run.Entries[len(items)].ID
		result.more = true
		result.isOpen = true
	}
	ids := make([]string, len(items))
	for i := range items {
		ids[i] = strconv.FormatInt(run.Entries[i].ID, 10)
	}
	last := run.Entries[len(items)-1]
	result.message, err = newMessage(w, payload{Type: eventOf(last.Action), Timestamp: last.At, Data: items}, ids)
	return result, err
}

// encodeLinks returns the links of as many of the first entries as fit in a message. They are as they are now, because
// the audit log holds no link's text.
func (s *Service) encodeLinks(
	ctx context.Context, w *webhook.Webhook, entries []audit.Entry,
) ([]json.RawMessage, error) {
	const envelopeBytes = 200
	existing, err := s.encodeExisting(ctx, w, entries)
	if err != nil {
		return nil, err
	}
	var items []json.RawMessage
	size := envelopeBytes
	for _, entry := range entries {
		item, exists := existing[entry.Link.ID]
		if !exists {
			item, err = s.encodeDeleted(entry.Link)
			if err != nil {
				return nil, err
			}
		}
		items = append(items, item)
		size += len(item) + len(",")
		if size > maxBodyBytes {
			return items[:max(1, len(items)-1)], nil
		}
	}
	return items, nil
}

// encodeExisting returns the entries' links by ID. It stops after the one with which they exceed maxBodyBytes.
func (s *Service) encodeExisting(
	ctx context.Context, w *webhook.Webhook, entries []audit.Entry,
) (map[int64]json.RawMessage, error) {
	encoded := map[int64]json.RawMessage{}
	if entries[0].Action == audit.LinkDeleted {
		return encoded, nil
	}
	ids := make([]int64, len(entries))
	for i, entry := range entries {
		ids[i] = entry.Link.ID
	}
	var (
		size      int
		encodeErr error
	)
	err := s.db.Links.EachByID(ctx, ids, func(l *link.Link) bool {
		encoded[l.ID], encodeErr = json.Marshal(s.showLink(w, l))
		size += len(encoded[l.ID])
		return encodeErr == nil && size <= maxBodyBytes
	})
	if err != nil {
		return nil, err
	}
	return encoded, encodeErr
}

// showLink returns what a webhook may know of a link. Of one that has left its owner, that is only the name.
func (s *Service) showLink(w *webhook.Webhook, l *link.Link) any {
	isCovered := w.Covers().Includes(l.Owner)
	if isCovered && s.config.ShowLink != nil {
		return s.config.ShowLink(l)
	}
	name := s.nameOf(l)
	name.Moved = !isCovered
	return name
}

func (s *Service) encodeDeleted(ref audit.LinkRef) (json.RawMessage, error) {
	l := &link.Link{Route: link.Route{Code: ref.Subject}}
	// A code may have slashes too.
	if domain, code, found := strings.Cut(ref.Subject, "/"); found && domain != s.config.Domains.BaseURL().Domain {
		if _, err := s.config.Domains.Lookup(domain); err == nil && domain != "" {
			l.DomainName = domain
			l.Code = code
		}
	}
	name := s.nameOf(l)
	name.Deleted = true
	return json.Marshal(name)
}

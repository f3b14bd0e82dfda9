// Package webhook defines webhooks, their progress, and the rules for their URLs and addresses.
package webhook

import (
	"slices"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

const (
	// MaxPerOwner is how many webhooks a user or a team may have.
	MaxPerOwner = 10
	// MaxAttempts is how many of a webhook's latest attempts are kept.
	MaxAttempts = 100
	// MaxItems is the most links or clicks in one delivery.
	MaxItems = 1000
)

// Event is the type of a delivery. The values are stored and sent, so they must not change.
type Event string

// The events.
const (
	LinkCreated      Event = "link.created"
	LinkUpdated      Event = "link.updated"
	LinkDeleted      Event = "link.deleted"
	LinkFirstClicked Event = "link.first_clicked"
	LinkClicked      Event = "link.clicked"
)

// Events returns all events.
func Events() []Event {
	return []Event{LinkCreated, LinkUpdated, LinkDeleted, LinkFirstClicked, LinkClicked}
}

// CleanEvents checks a list of events, and returns it without repeats, in the order of Events.
func CleanEvents(events []Event) ([]Event, error) {
	const choices = "link.created, link.updated, link.deleted, link.first_clicked and link.clicked"
	if len(events) == 0 {
		return nil, errs.Invalid("events", "needs at least one of %s", choices)
	}
	for _, event := range events {
		if !slices.Contains(Events(), event) {
			return nil, errs.Invalid("events", "%.80q is not an event; the events are %s", event, choices)
		}
	}
	return slices.DeleteFunc(Events(), func(e Event) bool { return !slices.Contains(events, e) }), nil
}

// Webhook is an endpoint that is sent the events of an owner's links.
type Webhook struct {
	ID    int64
	Owner auth.Account
	// AllOwners is set for an admin's webhook that covers everybody's links.
	AllOwners bool
	URL       string
	Events    []Event
	Secret    string // signs the deliveries
	Disabled  bool
	// IsCopy is true if the webhook was created or last resumed in another copy of the database. That pauses it.
	IsCopy    bool
	CreatedAt time.Time
	// Revision counts the edits, so that a node which delivers notices them.
	Revision int64
	Progress Progress
}

// Covers returns whose links the webhook is about.
func (w *Webhook) Covers() auth.Owners {
	if w.AllOwners {
		return auth.AllOwners()
	}
	return auth.OwnedBy(w.Owner.ID)
}

// NeedsResume reports whether nothing is sent until a user resumes the webhook.
func (w *Webhook) NeedsResume() bool { return w.Disabled || w.IsCopy || w.Progress.Failure.IsFinal }

// Wants reports whether the webhook is sent an event.
func (w *Webhook) Wants(event Event) bool { return slices.Contains(w.Events, event) }

// Streams returns the streams that the webhook's events come from.
func (w *Webhook) Streams() []Stream {
	var streams []Stream
	for _, event := range w.Events {
		if !slices.Contains(streams, event.Stream()) {
			streams = append(streams, event.Stream())
		}
	}
	return streams
}

// Status says whether a webhook is being delivered to.
type Status string

// The statuses.
const (
	Active   Status = "active"
	Retrying Status = "retrying" // the last attempt failed, and another is due
	Failed   Status = "failed"   // the retries have ended
	Disabled Status = "disabled" // by a user, or because the database has been copied
	Stopped  Status = "stopped"  // its owner may no longer read what it covers
)

// Attempt is one request to an endpoint, with its answer.
type Attempt struct {
	ID        int64
	MessageID string // the webhook-id header
	Event     Event
	Items     int
	IsTest    bool
	At        time.Time
	Duration  time.Duration
	Status    int    // 0 if there was no answer
	Response  string // the start of the answer's body
	Error     string // empty if the answer was a 2xx
}

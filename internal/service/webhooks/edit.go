package webhooks

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"maps"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/webhook"
	"atajo/internal/service/authz"
	"atajo/internal/service/clicks"
)

// Request describes a new webhook.
type Request struct {
	URL    string
	Events []webhook.Event // nil for all
	// Owner names the user or the team whose links it covers. If it is empty, the webhook is the principal's, and
	// covers authz.DefaultOwners.
	Owner string
}

// Create adds a webhook, which is sent what happens from now on. Only this result holds its secret.
func (s *Service) Create(ctx context.Context, p auth.Principal, request Request) (*webhook.Webhook, error) {
	if err := authz.Authorize(p, authz.ManageWebhooks); err != nil {
		return nil, err
	}
	owner, err := s.config.Owners.Authorize(ctx, p, authz.ManageWebhooks, request.Owner)
	if err != nil {
		return nil, err
	}
	w := &webhook.Webhook{
		Owner:     owner,
		AllOwners: request.Owner == "" && authz.DefaultOwners(p).All(),
		URL:       request.URL,
		Events:    webhook.Events(),
		Secret:    newSecret(),
	}
	if err := authz.AuthorizeDelivery(w); err != nil {
		return nil, errs.Invalid("owner", "would be sent nothing: %s", err)
	}
	if err := s.config.Allow.CheckURL(w.URL); err != nil {
		return nil, err
	}
	if request.Events != nil {
		w.Events, err = webhook.CleanEvents(request.Events)
		if err != nil {
			return nil, err
		}
	}
	w.Progress.Positions, err = s.endsOfStreams(ctx, w.Events)
	if err != nil {
		return nil, err
	}
	if err := s.db.Webhooks.Create(ctx, audit.ActorOf(p), w); err != nil {
		return nil, err
	}
	return w, nil
}

func newSecret() string {
	var key [32]byte
	_, _ = rand.Read(key[:]) // It never fails.
	return "whsec_" + base64.StdEncoding.EncodeToString(key[:])
}

// endsOfStreams returns the position after all that has happened so far, for the stream of each event.
func (s *Service) endsOfStreams(
	ctx context.Context, events []webhook.Event,
) (map[webhook.Stream]webhook.Position, error) {
	positions := map[webhook.Stream]webhook.Position{}
	for _, event := range events {
		var err error
		position := webhook.Position{StartedAt: time.Now().UTC().Truncate(time.Second)}
		if event.Stream() == webhook.LinkStream {
			position.Entry, err = s.db.Audit.End(ctx)
		} else {
			position.Cursor, err = s.config.Clicks.FeedHead(ctx)
		}
		if errors.Is(err, clicks.ErrFeedOff) {
			return nil, errs.Invalid("events", "%s needs single clicks, and --click-retention is off", event)
		}
		if err != nil {
			return nil, err
		}
		positions[event.Stream()] = position
	}
	return positions, nil
}

// Change describes an edit of a webhook. A field that is nil stays as it is.
type Change struct {
	URL      *string
	Events   *[]webhook.Event
	Disabled *bool
}

// Update edits a webhook, and returns it without its secret. Setting its URL, or Disabled to false, also ends a pause
// between retries, and resumes a webhook that has failed. Only the latter resumes one in a copy of the database.
func (s *Service) Update(ctx context.Context, p auth.Principal, id int64, change Change) (*webhook.Webhook, error) {
	w, err := s.authorize(ctx, p, id)
	if err != nil {
		return nil, err
	}
	if err := authz.AuthorizeWebhookEdit(p, w); err != nil {
		return nil, err
	}
	if change.URL != nil {
		if err := s.config.Allow.CheckURL(*change.URL); err != nil {
			return nil, err
		}
	}
	var ends map[webhook.Stream]webhook.Position
	if change.Events != nil {
		events, err := webhook.CleanEvents(*change.Events)
		if err != nil {
			return nil, err
		}
		change.Events = &events
		ends, err = s.endsOfStreams(ctx, events)
		if err != nil {
			return nil, err
		}
	}
	w, err = s.db.Webhooks.Update(ctx, audit.ActorOf(p), id, func(w *webhook.Webhook) { change.applyTo(w, ends) })
	if err != nil {
		return nil, err
	}
	w.Secret = ""
	return w, nil
}

// applyTo makes a checked change. ends has the positions at which streams start if they are new to the webhook.
func (c Change) applyTo(w *webhook.Webhook, ends map[webhook.Stream]webhook.Position) {
	progress := &w.Progress
	if c.URL != nil {
		w.URL = *c.URL
		progress.Failure = webhook.Failure{}
	}
	if c.Disabled != nil {
		w.Disabled = *c.Disabled
		w.IsCopy = w.IsCopy && w.Disabled
		progress.Failure = webhook.Failure{}
	}
	if c.Events != nil {
		w.Events = *c.Events
		positions := maps.Clone(ends)
		for stream, position := range progress.Positions {
			if _, isKept := positions[stream]; isKept {
				positions[stream] = position
			}
		}
		progress.Positions = positions
	}
	if progress.Retry != nil && !w.Wants(progress.Retry.Event) {
		progress.Retry = nil
		progress.Failure = webhook.Failure{}
	}
}

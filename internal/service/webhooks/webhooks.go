package webhooks

import (
	"context"
	"slices"
	"sync"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/core/webhook"
	"atajo/internal/service/accounts"
	"atajo/internal/service/authz"
	"atajo/internal/service/clicks"
	"atajo/internal/service/domains"
	"atajo/internal/storage/sqldb"
)

// Config is what a Service needs.
type Config struct {
	DB      *sqldb.DB
	Owners  *accounts.Owners
	Domains *domains.Service
	Clicks  *clicks.Service
	Allow   webhook.AllowList
	// ShowLink returns the JSON form of a link. If it is nil, deliveries only name their links.
	ShowLink func(*link.Link) any
}

// Service manages webhooks. It is safe for concurrent use.
type Service struct {
	config Config
	db     *sqldb.DB
	sender *sender
	tests  sync.Map // has the IDs of the webhooks that a test is being sent to
}

// New returns a Service. Nothing is delivered unless some process calls Run.
func New(config Config) *Service {
	return &Service{config: config, db: config.DB, sender: newSender(config.Allow)}
}

// copyProblem says why a webhook with IsCopy is paused.
const copyProblem = "the database has been copied or moved, and its original may still deliver to this endpoint; " +
	"resume the webhook to deliver from here"

// StatusOf returns a webhook's status, and what has gone wrong, if anything.
func StatusOf(w *webhook.Webhook) (status webhook.Status, problem string) {
	failure := w.Progress.Failure
	switch err := authz.AuthorizeDelivery(w); {
	case err != nil:
		return webhook.Stopped, err.Error()
	case w.IsCopy:
		return webhook.Disabled, copyProblem
	case w.Disabled:
		return webhook.Disabled, ""
	case failure.IsFinal:
		return webhook.Failed, failure.Error
	case failure.Attempts > 0:
		return webhook.Retrying, failure.Error
	default:
		return webhook.Active, ""
	}
}

// isDeliverable reports whether events are to be sent to a webhook, now or after a pause.
func isDeliverable(w *webhook.Webhook) bool {
	status, _ := StatusOf(w)
	return status == webhook.Active || status == webhook.Retrying
}

// Get returns a webhook that the principal manages, without its secret.
func (s *Service) Get(ctx context.Context, p auth.Principal, id int64) (*webhook.Webhook, error) {
	w, err := s.authorize(ctx, p, id)
	if err != nil {
		return nil, err
	}
	w.Secret = ""
	return w, nil
}

func (s *Service) authorize(ctx context.Context, p auth.Principal, id int64) (*webhook.Webhook, error) {
	if err := authz.Authorize(p, authz.ManageWebhooks); err != nil {
		return nil, err
	}
	w, err := s.db.Webhooks.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if !authz.CanSeeWebhook(p, w) {
		return nil, sqldb.ErrNoWebhook
	}
	return w, authz.AuthorizeFor(p, authz.ManageWebhooks, w.Owner)
}

// List returns an owner's webhooks, without their secrets. An empty owner means authz.DefaultOwners.
func (s *Service) List(
	ctx context.Context, p auth.Principal, owner string, request paging.Request,
) (paging.Page[*webhook.Webhook], error) {
	owners, err := s.config.Owners.SelectFor(ctx, p, authz.ManageWebhooks, owner)
	if err != nil {
		return paging.Page[*webhook.Webhook]{}, err
	}
	fetch := func(after int64, limit int) ([]*webhook.Webhook, error) {
		// Only some of the principal's own can be hidden, so this many fill the page.
		hooks, err := s.db.Webhooks.List(ctx, owners, after, limit+webhook.MaxPerOwner)
		for _, w := range hooks {
			w.Secret = ""
		}
		return slices.DeleteFunc(hooks, func(w *webhook.Webhook) bool { return !authz.CanSeeWebhook(p, w) }), err
	}
	key := func(w *webhook.Webhook) int64 { return w.ID }
	return paging.List[*webhook.Webhook, int64]{Name: "webhooks", Key: key, Fetch: fetch}.Page(request)
}

// Attempts returns a webhook's recent attempts, the latest first.
func (s *Service) Attempts(
	ctx context.Context, p auth.Principal, id int64, request paging.Request,
) (paging.Page[webhook.Attempt], error) {
	if _, err := s.authorize(ctx, p, id); err != nil {
		return paging.Page[webhook.Attempt]{}, err
	}
	return paging.List[webhook.Attempt, int64]{
		Name: "deliveries",
		Key:  func(a webhook.Attempt) int64 { return a.ID },
		Fetch: func(before int64, limit int) ([]webhook.Attempt, error) {
			return s.db.Webhooks.Attempts(ctx, id, before, limit)
		},
	}.Page(request)
}

// Delete deletes a webhook. What it has not been sent yet is never sent.
func (s *Service) Delete(ctx context.Context, p auth.Principal, id int64) error {
	if _, err := s.authorize(ctx, p, id); err != nil {
		return err
	}
	return s.db.Webhooks.Delete(ctx, audit.ActorOf(p), id)
}

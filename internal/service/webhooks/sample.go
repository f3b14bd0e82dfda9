package webhooks

import (
	"context"
	"crypto/rand"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/webhook"
	"atajo/internal/service/clicks"
)

// testTimeout is shorter than deliveryTimeout, because a request waits for a test.
const testTimeout = 5 * time.Second

// Test sends a sample of a webhook's first event, once, whatever its status. It records and returns the attempt. An
// endpoint that fails is no error.
func (s *Service) Test(ctx context.Context, p auth.Principal, id int64) (webhook.Attempt, error) {
	w, err := s.authorize(ctx, p, id)
	if err != nil {
		return webhook.Attempt{}, err
	}
	if _, isRunning := s.tests.LoadOrStore(id, true); isRunning {
		return webhook.Attempt{}, errs.RateLimited(testTimeout, "another test of this webhook is still under way")
	}
	defer s.tests.Delete(id)

	message, err := newMessage(w, s.sample(w), []string{rand.Text()})
	if err != nil {
		return webhook.Attempt{}, err
	}
	attempt := s.sender.send(ctx, w, message, testTimeout).Attempt
	attempt.IsTest = true
	return attempt, s.db.Webhooks.AddAttempt(ctx, id, attempt)
}

func (s *Service) sample(w *webhook.Webhook) payload {
	now := time.Now().UTC().Truncate(time.Second)
	l := &link.Link{
		Route:     link.Route{Code: "example", URL: "https://example.com/", Owner: w.Owner.ID},
		OwnerName: w.Owner.Name,
		CreatedAt: now,
		UpdatedAt: now,
		Version:   1,
	}
	name := s.nameOf(l)
	var item any
	switch w.Events[0] {
	case webhook.LinkCreated, webhook.LinkUpdated:
		item = s.showLink(w, l)
	case webhook.LinkDeleted:
		name.Deleted = true
		item = name
	case webhook.LinkFirstClicked, webhook.LinkClicked:
		item = clicks.Click{
			ID: "example", At: now, Code: name.Code, Domain: name.Domain, Target: &l.URL,
			Referrer: new("example.com"), Browser: new("Firefox"), System: new("Linux"),
		}
	}
	return payload{Type: w.Events[0], Timestamp: now, Test: true, Data: []any{item}}
}

package servicetest

import (
	"net/http"
	"net/http/httptest"

	"atajo/internal/core/auth"
	"atajo/internal/core/webhook"
	"atajo/internal/service/webhooks"
)

// AddWebhook creates a webhook for an owner's new links. It leads to a listener of the test's own, which answers 200.
func (s *Site) AddWebhook(p auth.Principal, owner string) *webhook.Webhook {
	s.t.Helper()
	endpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	s.t.Cleanup(endpoint.Close)
	request := webhooks.Request{URL: endpoint.URL, Events: []webhook.Event{webhook.LinkCreated}, Owner: owner}
	w, err := s.Webhooks.Create(s.t.Context(), p, request)
	Check(s.t, err)
	return w
}

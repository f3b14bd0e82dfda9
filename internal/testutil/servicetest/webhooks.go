package servicetest

import (
	"net/http"
	"net/http/httptest"

	"atajo/internal/core/auth"
	"atajo/internal/core/webhook"
	"atajo/internal/service/webhooks"
)

// StartEndpoint returns the URL of a listener of the test's own, which answers 200.
func (s *Site) StartEndpoint() string {
	endpoint := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	s.t.Cleanup(endpoint.Close)
	return endpoint.URL
}

// AddWebhook creates a webhook for an owner's new links, which leads to a result of StartEndpoint.
func (s *Site) AddWebhook(p auth.Principal, owner string) *webhook.Webhook {
	s.t.Helper()
	request := webhooks.Request{URL: s.StartEndpoint(), Events: []webhook.Event{webhook.LinkCreated}, Owner: owner}
	w, err := s.Webhooks.Create(s.t.Context(), p, request)
	Check(s.t, err)
	return w
}

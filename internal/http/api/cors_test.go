package api_test

import (
	"testing"

	"atajo/internal/service"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestPagesOnOtherOriginsNeedAKeyAndGetNoCredentials(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t, func(c *service.Config) { c.AllowAnonymous = true }))
	page := s.anonymous.WithHeader("Origin", "https://app.example")
	preflight := page.WithHeader("Access-Control-Request-Method", "PATCH").Do("OPTIONS", "/api/links/sale", nil)
	preflight.ExpectHeader("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	apitest.Contains(t, "the allowed headers", preflight.Header.Get("Access-Control-Allow-Headers"),
		"Authorization", "X-Api-Key", "Content-Type", "Idempotency-Key", "If-Match", "Last-Event-ID")

	for _, r := range []apitest.Response{
		preflight.Expect(204),
		page.WithKey(s.admin.Key).Post("/api/links", object{"url": target}).Expect(201),
		page.Post("/api/links", object{"url": target}).ExpectProblem(401, "another origin"),
		page.Get("/api/none").Expect(404),
		page.Do("OPTIONS", "/api/links", nil).Expect(405),
	} {
		r.ExpectHeader("Access-Control-Allow-Origin", "*").ExpectHeader("Access-Control-Allow-Credentials", "")
	}
	page.WithHeader("Sec-Fetch-Site", "same-origin").Post("/api/links", object{"url": target}).Expect(201)
}

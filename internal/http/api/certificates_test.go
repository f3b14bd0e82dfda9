package api_test

import (
	"net/url"
	"testing"
	"time"

	"atajo/internal/http/api"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/servicetest"
)

func TestCertificatesAreListedInPagesAndRetriedByAnyListedName(t *testing.T) {
	t.Parallel()
	s := newServer(t, servicetest.New(t))
	s.admin.Post("/api/domains", object{"name": "brand.example:8443"}).Expect(201)
	s.admin.Get("/api/certificates").Expect(200, `"state":"off","source":null,"issuer":null,"expiresAt":null`)
	s.admin.Post("/api/certificates/brand.example/retry", nil).Expect(409, "--tls-listen")

	servicetest.IssueCertificate(t, s.DB, servicetest.Domain, time.Now().AddDate(0, 0, 80))
	servicetest.FailCertificate(t, s.DB, "www.brand.example", "no such name")
	s.admin.Get("/api/certificates").Expect(200, `"issuer":"Example CA"`, `"lastError":"no such name"`, "AAAA record")
	s.admin.Post("/api/certificates/"+servicetest.Domain+"/retry", nil).Expect(409, "renews by itself")
	s.admin.Post("/api/certificates/other.example/retry", nil).ExpectProblem(404)
	s.admin.Post("/api/certificates/www.brand.example/retry", nil).Expect(202)

	path := "/api/certificates?limit=1"
	for _, want := range []string{"brand.example pending", "www.brand.example failed", servicetest.Domain + " valid"} {
		page := apitest.Decode[struct {
			Items      []api.Certificate
			NextCursor string
		}](s.admin.Get(path).Expect(200))
		got := page.Items[0]
		apitest.Equal(t, "the page's certificate", got.Name+" "+string(got.State), want)
		if got.LastError != nil {
			apitest.Equal(t, "the retried order still waits", got.NextAttemptAt.After(time.Now()), false)
		}
		path = "/api/certificates?limit=1&cursor=" + url.QueryEscape(page.NextCursor)
	}
}

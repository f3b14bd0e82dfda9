package api

import (
	"context"
	"net/http"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/http/httpx"
	"atajo/internal/service/authz"
	"atajo/internal/service/certificates"
)

func (a *API) registerCertificateRoutes() {
	register(a, route{
		id:      "listCertificates",
		pattern: "GET /api/certificates",
		summary: "List each domain's certificate for HTTPS, or what is wrong with it",
		needs:   authz.ManageDomains,
	}, a.listCertificates)
	register(a, route{
		id:      "retryCertificate",
		pattern: "POST /api/certificates/{name}/retry",
		summary: "Have a certificate that failed ordered again now",
		needs:   authz.ManageDomains,
		errors:  []errs.Code{errs.CodeConflict},
		status:  http.StatusAccepted,
	}, a.retryCertificate)
}

// Certificate is the JSON form of the state of a host's certificate.
type Certificate struct {
	Name   string `json:"name" doc:"The host: that of the domain, or its www."`
	Domain string `json:"domain"`

	State certificates.State `json:"state" enum:"off,pending,valid,expiring,expired,failed,uncovered,unsupported"`

	Source    *string    `json:"source" doc:"acme, or file for that of --tls-cert."`
	Issuer    *string    `json:"issuer"`
	ExpiresAt *time.Time `json:"expiresAt"`

	Problem       *string    `json:"problem" doc:"What is wrong, for a person."`
	Mend          *string    `json:"mend" doc:"What to do about it."`
	LastError     *string    `json:"lastError" doc:"The authority's own text, if the last order failed."`
	LastAttemptAt *time.Time `json:"lastAttemptAt"`
	NextAttemptAt *time.Time `json:"nextAttemptAt" doc:"The next order, as a retry or as a renewal."`
}

// ShowCertificate returns the JSON form of a certificate's status.
func ShowCertificate(s certificates.Status) Certificate {
	return Certificate{
		Name:          s.Name,
		Domain:        s.Domain,
		State:         s.State,
		Source:        httpx.OrNull(string(s.Source)),
		Issuer:        httpx.OrNull(s.Issuer),
		ExpiresAt:     httpx.OrNull(s.ExpiresAt.UTC()),
		Problem:       httpx.OrNull(s.Problem),
		Mend:          httpx.OrNull(s.Mend),
		LastError:     httpx.OrNull(s.LastError),
		LastAttemptAt: httpx.OrNull(s.LastAttemptAt.UTC()),
		NextAttemptAt: httpx.OrNull(s.NextAttemptAt.UTC()),
	}
}

func (a *API) listCertificates(
	ctx context.Context, p auth.Principal, in *PageParams,
) (*jsonResponse[List[Certificate]], error) {
	page, err := a.Certificates.List(ctx, p, in.pageRequest())
	return respond(ListOf(page, ShowCertificate), err)
}

func (a *API) retryCertificate(ctx context.Context, p auth.Principal, in *DomainParams) (*noContent, error) {
	return nil, a.Certificates.Retry(ctx, p, in.Name)
}

// Package certificates gets, renews and serves the certificates for HTTPS, and tells people their state.
//
// Service reads that state from the database, so it works in any process. A server that serves HTTPS also runs a
// Manager, which holds the certificates in memory and orders those that are due. All nodes share the database's rows:
// a lease lets one of them order, any of them answers the challenge, and all find the result when they next poll.
package certificates

import (
	"context"
	"sync/atomic"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/service/caches"
	"atajo/internal/service/domains"
	"atajo/internal/storage/sqldb"
)

// Service is safe for concurrent use.
type Service struct {
	db      *sqldb.DB
	caches  *caches.Caches
	domains *domains.Service

	hosts      atomic.Pointer[hostSet]
	challenges *challenges
}

// New returns a Service.
func New(db *sqldb.DB, caches *caches.Caches, domains *domains.Service) *Service {
	return &Service{db: db, caches: caches, domains: domains, challenges: &challenges{values: db.ACME}}
}

// Statuses returns the status of each domain, oldest first. That of its www. follows a domain if a visitor has asked
// for that name.
func (s *Service) Statuses(ctx context.Context, p auth.Principal) ([]Status, error) {
	if err := authz.Authorize(p, authz.ReadDomains); err != nil {
		return nil, err
	}
	sources, err := s.readSources(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := s.db.Certificates.All(ctx)
	if err != nil {
		return nil, err
	}
	all := s.domains.All()
	hosts := hostsOf(all)
	var statuses []Status
	for _, d := range all {
		statuses = append(statuses, sources.statusOf(d, d.Host(), rows[d.Host()]))
		www := wwwPrefix + d.Host()
		if row, ok := rows[www]; ok && !hosts[www] && sources.usesACME(www) {
			statuses = append(statuses, sources.statusOf(d, www, row))
		}
	}
	return statuses, nil
}

// StatusOf returns the status of a domain. An empty name means the default domain.
func (s *Service) StatusOf(ctx context.Context, p auth.Principal, domainName string) (Status, error) {
	d, err := s.domains.Get(p, domainName)
	if err != nil {
		return Status{}, err
	}
	sources, err := s.readSources(ctx)
	if err != nil {
		return Status{}, err
	}
	row, err := s.db.Certificates.Find(ctx, d.Host())
	if err != nil {
		return Status{}, err
	}
	return sources.statusOf(d, d.Host(), row), nil
}

// Retry ends the wait after a failed order for a domain and for its www., so that a server orders again at once. It
// does not wait for the result. It fails with a conflict if there is nothing to order.
func (s *Service) Retry(ctx context.Context, p auth.Principal, domainName string) error {
	if err := authz.Authorize(p, authz.ManageDomains); err != nil {
		return err
	}
	statuses, err := s.Statuses(ctx, p)
	if err != nil {
		return err
	}
	d, err := s.domains.Lookup(domainOfHost(statuses, domainName))
	if err != nil {
		return err
	}
	var own Status
	var names []string
	for _, status := range statuses {
		if status.Domain != d.Name {
			continue
		}
		if !status.IsWWW {
			own = status
		}
		if status.CanRetry() {
			names = append(names, status.Name)
		}
	}
	if len(names) == 0 {
		return nothingToRetry(own)
	}
	return s.db.Certificates.Retry(ctx, audit.ActorOf(p), names, time.Now())
}

func nothingToRetry(status Status) error {
	name := link.DisplayHost(status.Name)
	switch {
	case status.State == StateOff:
		return errs.Conflict("", "the server gets no certificates; start it with --tls-listen")
	case status.State == StateUnsupported:
		return errs.Conflict("", "no authority issues a certificate for %s", name)
	case status.Source == SourceFile:
		return errs.Conflict("", "the certificate for %s comes from --tls-cert; replace that file instead", name)
	default:
		return errs.Conflict("", "%s has a valid certificate, which renews by itself", name)
	}
}

func (s *Service) readSources(ctx context.Context) (sources, error) {
	settings, err := s.db.Settings.TLS(ctx)
	if err != nil {
		return sources{}, err
	}
	return parseSources(settings)
}

package dashboard

import (
	"slices"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/service/certificates"
)

// domainCertificates is the data of the template "certificates": the certificate of a domain, and any of its www.
type domainCertificates struct {
	Domain    string
	Hosts     []hostCertificate // Empty if the server does not serve HTTPS itself.
	DNSAdvice string
}

// hostCertificate is the certificate of one host.
type hostCertificate struct{ certificates.Status }

// IsDue reports whether the wait after a failed order has ended.
func (c hostCertificate) IsDue() bool { return !c.NextAttemptAt.After(time.Now()) }

// IsSettled reports whether nothing is about to change, so that the page need not refresh.
func (c domainCertificates) IsSettled() bool {
	return !slices.ContainsFunc(c.Hosts, func(host hostCertificate) bool {
		return host.CanRetry() || host.Source == certificates.SourceFile && host.Problem != ""
	})
}

// OffersRetry reports whether an order has failed or is overdue. A first order that is under way needs no button.
func (c domainCertificates) OffersRetry() bool {
	return slices.ContainsFunc(c.Hosts, func(host hostCertificate) bool {
		return host.CanRetry() && host.State != certificates.StatePending
	})
}

// certificatesOf returns the certificates of some domains, by the domains' names.
func (d *Dashboard) certificatesOf(r *request, shown ...link.Domain) (map[string]domainCertificates, error) {
	statuses, err := d.Certificates.Statuses(r.ctx, r.principal)
	if err != nil {
		return nil, err
	}
	hosts := map[string][]hostCertificate{}
	for _, status := range statuses {
		if status.State != certificates.StateOff {
			hosts[status.Domain] = append(hosts[status.Domain], hostCertificate{status})
		}
	}
	byDomain := map[string]domainCertificates{}
	for _, domain := range shown {
		byDomain[domain.Name] = domainCertificates{
			Domain:    domain.Name,
			Hosts:     hosts[domain.Name],
			DNSAdvice: d.Domains.DNSAdvice(domain),
		}
	}
	return byDomain, nil
}

func (d *Dashboard) retryCertificate(r *request) error {
	name := r.http.PathValue("name")
	if err := d.Certificates.Retry(r.ctx, r.principal, name); err != nil {
		return r.refuse(err, refusal{Title: "No certificate was ordered", Back: r.backTo(domainsPath, "domains")})
	}
	return r.redirect(r.returnPath(domainsPath), "Ordering a certificate for "+link.DisplayHost(name)+" again.")
}

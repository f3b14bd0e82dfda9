package sqldb

import (
	"cmp"
	"context"
	"encoding/json"

	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// domainSettingColumns are the columns of a domain that an admin sets.
const domainSettingColumns = `root_url, not_found_url, unknown_path_url, suggest, ` +
	`apple_app_site_association, asset_links`

// noDomainSettings are the values of domainSettingColumns for a domain that has nothing set.
const noDomainSettings = `'', '', '', FALSE, '', ''`

// DomainStore writes domains. They are read through DB.Policy.
//
// A deleted domain keeps its row, marked as retired. So the codes of its deleted links are still reserved if the domain
// is added again.
type DomainStore struct {
	*engine
}

// Save calls decide with the current policy, and adds or updates the domain that it returns. The domain is identified
// by its name, unless isDefault is true. If decide returns an error, Save returns that error. known is as for
// DB.Policy.
func (s *DomainStore) Save(
	ctx context.Context, by audit.Actor, known *link.Policy,
	decide func(*link.Policy) (domain link.Domain, isDefault bool, err error),
) error {
	return s.withFeedLock(ctx, retryKey{operation: "save domain"}, func(tx *changeTx) error {
		policy, err := policyReader{querier: tx, dialect: tx.dialect}.read(ctx, known)
		if err != nil {
			return err
		}
		stored := policy.Domains // decide may add the new domain to the policy.
		domain, isDefault, err := decide(policy)
		if err != nil {
			return err
		}
		storedName, before := domain.Name, stored.Get(domain.Name)
		if isDefault {
			storedName, before = "", policy.Default
		}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO domains (id, name, `+domainSettingColumns+`, retired)
			VALUES ((SELECT MAX(id) + 1 FROM domains), $1, $2, $3, $4, $5, $6, $7, FALSE)
			ON CONFLICT (name) DO UPDATE SET (`+domainSettingColumns+`, retired) = ($2, $3, $4, $5, $6, $7, FALSE)`,
			storedName, domain.RootURL, domain.NotFoundURL, domain.UnknownPathURL, domain.Suggest,
			domain.AppleAppSiteAssociation, domain.AssetLinks)
		if err != nil {
			return wrap("save domain", err)
		}
		tx.changedPolicy.Domains = []string{storedName}

		changes := audit.Diff(domainFields(cmp.Or(before, &link.Domain{})), domainFields(&domain))
		event := audit.Event{Actor: by, Action: audit.DomainUpdated, Subject: domain.Name, Changes: changes}
		if before == nil {
			event.Action = audit.DomainCreated
		} else if len(changes) == 0 {
			return nil
		}
		return appendEvents(ctx, tx.transaction, event)
	})
}

// domainFields returns the settings of a domain.
func domainFields(domain *link.Domain) audit.Fields {
	return audit.Fields{
		"rootUrl":                 audit.OrNull(domain.RootURL),
		"notFoundUrl":             audit.OrNull(domain.NotFoundURL),
		"unknownPathUrl":          audit.OrNull(domain.UnknownPathURL),
		"suggest":                 domain.Suggest,
		"appleAppSiteAssociation": json.RawMessage(cmp.Or(domain.AppleAppSiteAssociation, "null")),
		"assetLinks":              json.RawMessage(cmp.Or(domain.AssetLinks, "null")),
	}
}

// Delete deletes a domain with its certificates. It fails with a conflict if the domain still has links.
func (s *DomainStore) Delete(ctx context.Context, by audit.Actor, domain link.Domain) error {
	var hadCertificates bool
	err := s.withFeedLock(ctx, retryKey{operation: "delete domain", id: domain.ID}, func(tx *changeTx) error {
		if err := requireNoLinks(ctx, tx, domain); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			UPDATE domains SET (`+domainSettingColumns+`, retired) = (`+noDomainSettings+`, TRUE)
			WHERE id = $1`, domain.ID)
		if err != nil {
			return err
		}
		hadCertificates, err = deleteCertificatesOf(ctx, tx, domain)
		if err != nil {
			return err
		}
		tx.changedPolicy.Domains = []string{domain.Name}
		event := audit.Event{Actor: by, Action: audit.DomainDeleted, Subject: domain.Name}
		return appendEvents(ctx, tx.transaction, event)
	})
	if err == nil && hadCertificates {
		s.eraser.request()
	}
	return wrap("delete domain", err)
}

// CheckDelete returns the conflict with which Delete would now refuse a domain, or nil.
func (s *DomainStore) CheckDelete(ctx context.Context, domain link.Domain) error {
	return wrap("look for domain's links", requireNoLinks(ctx, s.reads, domain))
}

func requireNoLinks(ctx context.Context, q querier, domain link.Domain) error {
	// The condition "domain_id <> 0" and the order keep the query on the partial index links_by_domain.
	found, err := collect(ctx, q, scanValue[int64], `
		SELECT created_at FROM links WHERE domain_id <> 0 AND domain_id = $1 AND NOT deleted
		ORDER BY created_at LIMIT 1`, domain.ID)
	if err != nil {
		return err
	}
	if len(found) > 0 {
		return errs.WithCode(errs.CodeHasLinks,
			errs.Conflict("", "%s still has links; delete those first", link.DisplayHost(domain.Name)))
	}
	return nil
}

// IDForDeletedCodes returns the ID under which an import should store the deleted links of the named domain. An unknown
// domain is added as a deleted one, which serves nothing and only keeps those codes reserved.
func (s *DomainStore) IDForDeletedCodes(ctx context.Context, name string) (int64, error) {
	var id int64
	err := s.withFeedLock(ctx, retryKey{operation: "reserve domain", name: name}, func(tx *changeTx) error {
		tx.changedPolicy.Domains = []string{name}
		// The update changes nothing, but makes RETURNING report an existing row.
		return tx.QueryRowContext(ctx, `
			INSERT INTO domains (id, name, root_url, not_found_url, retired)
			VALUES ((SELECT MAX(id) + 1 FROM domains), $1, '', '', TRUE)
			ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING id`, name).Scan(&id)
	})
	return id, wrap("save domain", err)
}

// isActiveDomain reports whether a domain exists and has not been deleted.
func isActiveDomain(ctx context.Context, q querier, id int64) (bool, error) {
	return scanValue[bool](q.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM domains WHERE id = $1 AND NOT retired)`, id))
}

package sqldb

import (
	"context"

	"atajo/internal/core/link"
)

// Policy returns the domains, blocked hosts and suspended users, which every node keeps in memory. The default domain
// has an empty name in the result.
func (db *DB) Policy(ctx context.Context) (*link.Policy, error) {
	return readPolicy(ctx, db.feed)
}

// readPolicy reads the policy and its version in one statement, so that both come from the same snapshot.
func readPolicy(ctx context.Context, q querier) (*link.Policy, error) {
	policy := &link.Policy{
		Domains:   map[string]*link.Domain{},
		Deleted:   map[string]bool{},
		Blocked:   map[string]bool{},
		Suspended: map[int64]bool{},
	}
	addRow := func(row scanner) error {
		var (
			id         int64
			kind, name string
			domain     link.Domain
		)
		err := row.Scan(&kind, &id, &name, &domain.RootURL, &domain.NotFoundURL, &domain.UnknownPathURL,
			&domain.Suggest, &domain.AppleAppSiteAssociation, &domain.AssetLinks)
		if err != nil {
			return err
		}
		switch kind {
		case "domain":
			domain.ID = id
			domain.Name = name
			// An older release has stored these two with their placeholders escaped.
			domain.RootURL = link.UnescapePlaceholders(domain.RootURL)
			domain.NotFoundURL = link.UnescapePlaceholders(domain.NotFoundURL)
			if id == link.DefaultDomain {
				policy.Default = &domain
			} else {
				policy.Domains[name] = &domain
			}
		case "deleted":
			policy.Deleted[name] = true
		case "version":
			policy.Version = id
		case "blocked":
			policy.Blocked[name] = true
		case "suspended":
			policy.Suspended[id] = true
		}
		return nil
	}
	err := each(ctx, q, addRow, `
		SELECT 'domain', id, name, `+domainSettingColumns+` FROM domains WHERE NOT retired
		UNION ALL SELECT 'deleted', id, name, `+noDomainSettings+` FROM domains WHERE retired
		UNION ALL SELECT 'version', policy_version, '', `+noDomainSettings+` FROM feed_state
		UNION ALL SELECT 'blocked', 0, host, `+noDomainSettings+` FROM blocked_hosts
		UNION ALL SELECT 'suspended', id, '', `+noDomainSettings+` FROM users WHERE suspended`)
	return policy, wrap("read domains and blocks", err)
}

// changePolicy is withFeedLock for a transaction that changes anything that Policy returns. It increments the policy's
// version, which makes every node read the policy again.
func (e *engine) changePolicy(ctx context.Context, key retryKey, do func(*changeTx) error) error {
	return e.withFeedLock(ctx, key, func(tx *changeTx) error {
		if err := do(tx); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `UPDATE feed_state SET policy_version = policy_version + 1`)
		return wrap("write change feed", err)
	})
}

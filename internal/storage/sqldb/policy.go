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
			id                               int64
			kind, name, rootURL, notFoundURL string
		)
		if err := row.Scan(&kind, &id, &name, &rootURL, &notFoundURL); err != nil {
			return err
		}
		switch kind {
		case "domain":
			domain := &link.Domain{ID: id, Name: name, RootURL: rootURL, NotFoundURL: notFoundURL}
			if id == link.DefaultDomain {
				policy.Default = domain
			} else {
				policy.Domains[name] = domain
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
		SELECT 'domain', id, name, root_url, not_found_url FROM domains WHERE NOT retired
		UNION ALL SELECT 'deleted', id, name, '', '' FROM domains WHERE retired
		UNION ALL SELECT 'version', policy_version, '', '', '' FROM feed_state
		UNION ALL SELECT 'blocked', 0, host, '', '' FROM blocked_hosts
		UNION ALL SELECT 'suspended', id, '', '', '' FROM users WHERE suspended`)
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

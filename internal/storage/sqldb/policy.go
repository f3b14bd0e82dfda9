package sqldb

import (
	"context"
	"database/sql"
	"time"

	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// DomainStore writes domains. They are read as part of the policy.
type DomainStore struct {
	*engine
}

// BlockStore reads and writes blocked hosts.
type BlockStore struct {
	*engine
}

// Policy returns the domains, blocked hosts and suspended users. The default
// domain has no name here.
func (s *DB) Policy(ctx context.Context) (*link.Policy, error) {
	return readPolicy(ctx, s.feed)
}

func readPolicy(ctx context.Context, q querier) (*link.Policy, error) {
	p := &link.Policy{
		Domains: map[string]*link.Domain{}, Deleted: map[string]bool{}, Blocked: map[string]bool{}, Suspended: map[int64]bool{},
	}
	// One statement, so that the version is exactly as old as the rest.
	err := each(ctx, q, func(row scanner) error {
		var (
			kind string
			d    link.Domain
		)
		err := row.Scan(&kind, &d.ID, &d.Name, &d.RootURL, &d.NotFoundURL)
		switch {
		case kind == "version":
			p.Version = d.ID
		case kind == "deleted":
			p.Deleted[d.Name] = true
		case kind == "blocked":
			p.Blocked[d.Name] = true
		case kind == "suspended":
			p.Suspended[d.ID] = true
		case d.ID == link.DefaultDomain:
			p.Default = &d
		default:
			p.Domains[d.Name] = &d
		}
		return err
	}, `SELECT 'domain', id, name, root_url, not_found_url FROM domains WHERE NOT retired
		UNION ALL SELECT 'deleted', id, name, '', '' FROM domains WHERE retired
		UNION ALL SELECT 'version', policy_version, '', '', '' FROM feed_head
		UNION ALL SELECT 'blocked', 0, host, '', '' FROM blocked_hosts
		UNION ALL SELECT 'suspended', id, '', '', '' FROM users WHERE suspended`)
	return p, wrap("read domains and blocks", err)
}

// changePolicy is change for what Policy returns. It makes every node read that again.
func (s *engine) changePolicy(ctx context.Context, do func(*changeTx) error) error {
	return s.change(ctx, func(tx *changeTx) error {
		if err := do(tx); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `UPDATE feed_head SET policy_version = policy_version + 1`)
		return wrap("write change feed", err)
	})
}

// Save stores the domain that decide returns, given the present policy.
// A domain with a name is added unless it is there, and one without is the default.
func (s *DomainStore) Save(ctx context.Context, decide func(*link.Policy) (link.Domain, error)) error {
	return s.changePolicy(ctx, func(tx *changeTx) error {
		policy, err := readPolicy(ctx, tx)
		if err != nil {
			return err
		}
		d, err := decide(policy)
		if err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `
			INSERT INTO domains (id, name, root_url, not_found_url, retired) VALUES ((SELECT MAX(id) + 1 FROM domains), $1, $2, $3, FALSE)
			ON CONFLICT (name) DO UPDATE SET root_url = excluded.root_url, not_found_url = excluded.not_found_url, retired = FALSE`,
			d.Name, d.RootURL, d.NotFoundURL)
		return wrap("save domain", err)
	})
}

// Delete deletes a domain that has no links. Its deleted codes stay
// reserved, in case it is added again.
func (s *DomainStore) Delete(ctx context.Context, d link.Domain) error {
	return wrap("delete domain", s.changePolicy(ctx, func(tx *changeTx) error {
		used, err := scanValue[bool](tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM links WHERE domain_id <> 0 AND domain_id = $1 AND NOT deleted)`, d.ID))
		if err != nil {
			return err
		}
		if used {
			return errs.Conflict("", "%s still has links; delete those first", d.Name)
		}
		_, err = tx.ExecContext(ctx, `UPDATE domains SET retired = TRUE, root_url = '', not_found_url = '' WHERE id = $1`, d.ID)
		return err
	}))
}

// BlockedHost is a host to which no link may lead.
type BlockedHost struct {
	Host      string
	CreatedAt time.Time
}

// List returns the blocked hosts that sort after the given one, in order.
func (s *BlockStore) List(ctx context.Context, after string, limit int) ([]BlockedHost, error) {
	hosts, err := collect(ctx, s.reads, scanBlockedHost, `SELECT host, created_at FROM blocked_hosts WHERE host > $1 ORDER BY host LIMIT $2`, after, limit)
	return hosts, wrap("list blocked hosts", err)
}

func scanBlockedHost(row scanner) (b BlockedHost, err error) {
	var createdAt sql.NullInt64
	err = row.Scan(&b.Host, &createdAt)
	b.CreatedAt = timeFrom(createdAt)
	return b, err
}

// Add blocks a host, unless it is blocked already.
func (s *BlockStore) Add(ctx context.Context, host string) (b BlockedHost, err error) {
	err = s.changePolicy(ctx, func(tx *changeTx) error {
		b, err = scanBlockedHost(tx.QueryRowContext(ctx, `
			INSERT INTO blocked_hosts (host, created_at) VALUES ($1, $2)
			ON CONFLICT (host) DO UPDATE SET host = excluded.host RETURNING host, created_at`, host, time.Now().UnixMilli()))
		return err
	})
	return b, wrap("block host", err)
}

// Remove lifts a block.
func (s *BlockStore) Remove(ctx context.Context, host string) error {
	return wrap("unblock host", s.changePolicy(ctx, func(tx *changeTx) error {
		n, err := affected(ctx, tx, `DELETE FROM blocked_hosts WHERE host = $1`, host)
		if err == nil && n == 0 {
			return errs.NotFound("%s is not on the list of blocked hosts", host)
		}
		return err
	}))
}

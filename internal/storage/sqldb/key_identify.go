package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// keyCheckBatchers is the number of batchers for KeyStore.Identify. A key's hash selects one of them, so that a busy
// key delays few others.
const keyCheckBatchers = 8

// Identity is the principal that an API key or a token authenticates.
type Identity struct {
	auth.Principal
	// PolicyVersion is the current version of DB.Policy. It is read in the same query, so a node can tell at no extra
	// cost that its copy of the policy is out of date.
	PolicyVersion int64
	// KeyLastUsedAt is the last recorded use of the API key. It is zero if there is none.
	KeyLastUsedAt time.Time
}

// keyCheck is one call of Identify, together with its result.
type keyCheck struct {
	hash     []byte
	identity Identity // anonymous if there is no such key
	err      error
}

// Identify authenticates the API key with the given hash. If there is no such key, or it has expired, the error has
// errs.KindUnauthenticated. Nothing is cached, so a revoked key stops working at once on every node.
func (s *KeyStore) Identify(ctx context.Context, hash []byte) (Identity, error) {
	check := &keyCheck{hash: hash}
	checks := &s.checks[hash[0]%keyCheckBatchers]
	if err := checks.submit(ctx, []*keyCheck{check}, s.flushChecks); err != nil {
		return Identity{}, wrap("read key", err)
	}
	if check.err != nil {
		return Identity{}, check.err
	}
	if check.identity.Anonymous() {
		return Identity{}, errs.WithCode(errs.CodeKeyInvalid,
			errs.Unauthenticated("this API key is unknown or revoked; check that it was copied whole"))
	}
	if limits := check.identity.KeyLimits; limits.IsExpired(time.Now()) {
		return Identity{}, errs.WithCode(errs.CodeKeyExpired,
			errs.Unauthenticated("this API key expired at %s; make a new one",
				limits.ExpiresAt.Format(time.RFC3339)))
	}
	return check.identity, nil
}

// flushChecks serves one batch of concurrent calls of Identify, with one query for each distinct key. An error fails
// only the checks of that key, unless it is an outage.
func (s *KeyStore) flushChecks(ctx context.Context, checks []*keyCheck) error {
	byHash := map[string]*keyCheck{}
	for _, check := range checks {
		if earlier, ok := byHash[string(check.hash)]; ok {
			*check = *earlier
			continue
		}
		check.err = wrap("read key", s.readIdentity(ctx, check))
		if errs.KindOf(check.err) == errs.KindUnavailable {
			return check.err
		}
		byHash[string(check.hash)] = check
	}
	return nil
}

// readIdentity sets the identity of a check, or leaves it anonymous if there is no such key.
func (s *KeyStore) readIdentity(ctx context.Context, check *keyCheck) error {
	row := s.auth.QueryRowContext(ctx, `
		SELECT `+accountColumns+`, `+membershipsColumn+`, k.id, k.scope,
			k.expires_at, k.rate_limit, k.replaces_owner_limit, k.last_used_at,
			(SELECT policy_version FROM feed_state WHERE id = 1)
		FROM api_keys k JOIN users u ON u.id = k.user_id WHERE k.hash = $1`, check.hash)
	var (
		teams                 membershipList
		keyID                 int64
		scope                 auth.Scope
		limits                auth.KeyLimits
		expiresAt, lastUsedAt sql.NullInt64
	)
	account, err := scanAccountAnd(row, &teams, &keyID, &scope,
		&expiresAt, &limits.RateLimit, &limits.ReplacesOwnerLimit, &lastUsedAt, &check.identity.PolicyVersion)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	limits.ExpiresAt = timeFromMillis(expiresAt)
	check.identity.Principal = auth.NewPrincipal(account, scope)
	check.identity.Teams = teams
	check.identity.KeyID = keyID
	check.identity.KeyLimits = limits
	check.identity.KeyLastUsedAt = timeFromMillis(lastUsedAt)
	return nil
}

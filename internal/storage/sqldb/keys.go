package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"strconv"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// keyCheckBatchers is the number of batchers for KeyStore.Identify. A key's hash selects one of them, so that a busy
// key delays few others.
const keyCheckBatchers = 8

// KeyStore reads and writes API keys. Only the hash of a key's secret is stored.
type KeyStore struct {
	*engine
	checks [keyCheckBatchers]batcher[*keyCheck]
}

// Identity is the principal that an API key or a token authenticates.
type Identity struct {
	auth.Principal
	// PolicyVersion is the current version of DB.Policy. It is read in the same query, so a node can tell at no extra
	// cost that its copy of the policy is out of date.
	PolicyVersion int64
}

// keyCheck is one call of Identify, together with its result.
type keyCheck struct {
	hash     []byte
	identity Identity // anonymous if there is no such key
	err      error
}

// Identify authenticates the API key with the given hash. If there is no such key, the error has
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
		return Identity{}, errs.Unauthenticated("this API key is unknown or revoked; check that it was copied whole")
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
			(SELECT policy_version FROM feed_state WHERE id = 1)
		FROM api_keys k JOIN users u ON u.id = k.user_id WHERE k.hash = $1`, check.hash)
	var (
		teams membershipList
		keyID int64
		scope auth.Scope
	)
	account, err := scanAccountAnd(row, &teams, &keyID, &scope, &check.identity.PolicyVersion)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	check.identity.Principal = auth.NewPrincipal(account, scope)
	check.identity.Teams = teams
	check.identity.KeyID = keyID
	return nil
}

// selectKeys is the start of a query whose rows scanKey reads.
const selectKeys = `
	SELECT k.id, k.user_id, u.name, k.name, k.scope, k.created_at FROM api_keys k JOIN users u ON u.id = k.user_id`

func scanKey(row scanner) (auth.Key, error) {
	var (
		key       auth.Key
		createdAt sql.NullInt64
	)
	err := row.Scan(&key.ID, &key.UserID, &key.UserName, &key.Name, &key.Scope, &createdAt)
	key.CreatedAt = timeFromMillis(createdAt)
	return key, err
}

// List returns the owners' keys whose IDs follow after, oldest first.
func (s *KeyStore) List(ctx context.Context, owners auth.Owners, after int64, limit int) ([]auth.Key, error) {
	w := &where{}
	w.addOwners(`k.user_id`, owners)
	w.add(`k.id > %s`, after)
	query := selectKeys + ` WHERE ` + w.String() + ` ORDER BY k.id LIMIT ` + w.bind(limit)
	keys, err := collect(ctx, s.reads, scanKey, query, w.args...)
	return keys, wrap("list keys", err)
}

// ListBefore returns the owners' keys whose IDs are below the given one, the highest first. An ID of 0 sets no bound.
func (s *KeyStore) ListBefore(ctx context.Context, owners auth.Owners, before int64, limit int) ([]auth.Key, error) {
	w := &where{}
	w.addOwners(`k.user_id`, owners)
	if before != 0 {
		w.add(`k.id < %s`, before)
	}
	query := selectKeys + ` WHERE ` + w.String() + ` ORDER BY k.id DESC LIMIT ` + w.bind(limit)
	keys, err := collect(ctx, s.reads, scanKey, query, w.args...)
	return keys, wrap("list keys", err)
}

// Find returns the key with the given ID, and whether there is one.
func (s *KeyStore) Find(ctx context.Context, id int64) (auth.Key, bool, error) {
	key, err := scanKey(s.reads.QueryRowContext(ctx, selectKeys+` WHERE k.id = $1`, id))
	if errors.Is(err, sql.ErrNoRows) {
		return auth.Key{}, false, nil
	}
	if err != nil {
		return auth.Key{}, false, wrap("read key", err)
	}
	return key, true, nil
}

// Create stores a new key for a user, given the hash of its secret.
func (s *KeyStore) Create(
	ctx context.Context, by audit.Actor, user auth.Account, name string, scope auth.Scope, hash []byte,
) (auth.Key, error) {
	key := auth.Key{
		UserID:    user.ID,
		UserName:  user.Name,
		Name:      name,
		Scope:     scope,
		CreatedAt: time.Now().UTC().Truncate(time.Millisecond),
	}
	insert := `INSERT INTO api_keys (user_id, name, scope, hash, configured, created_at) ` +
		s.dialect.oneRow(`$1, $2, $3, $4, FALSE, $5`) + ` RETURNING id`
	err := s.retryWhileLocked(ctx, retryKey{operation: "create key", id: user.ID}, func() error {
		return s.transact(ctx, s.writes, func(tx transaction) error {
			row := tx.QueryRowContext(ctx, insert, user.ID, name, scope, hash, key.CreatedAt.UnixMilli())
			if err := row.Scan(&key.ID); err != nil {
				return err
			}
			return appendEvents(ctx, tx, keyEvent(by, audit.KeyCreated, key))
		})
	})
	return key, wrap("create key", err)
}

// Delete revokes a key. It is not an error if the key does not exist.
func (s *KeyStore) Delete(ctx context.Context, by audit.Actor, key auth.Key) error {
	err := s.retryWhileLocked(ctx, retryKey{operation: "delete key", id: key.ID}, func() error {
		return s.transact(ctx, s.writes, func(tx transaction) error { return revokeKey(ctx, tx, by, key) })
	})
	return wrap("delete key", err)
}

func revokeKey(ctx context.Context, tx transaction, by audit.Actor, key auth.Key) error {
	deleted, err := rowsAffected(ctx, tx, `DELETE FROM api_keys WHERE id = $1 AND `+tx.dialect.limitLockWait, key.ID)
	if err != nil || deleted == 0 {
		return err
	}
	return appendEvents(ctx, tx, keyEvent(by, audit.KeyRevoked, key))
}

// keyEvent returns the event for audit.KeyCreated or audit.KeyRevoked.
func keyEvent(by audit.Actor, action audit.Action, key auth.Key) audit.Event {
	fields := audit.Fields{"owner": key.UserName, "name": audit.OrNull(key.Name), "scope": key.Scope}
	changes := audit.Diff(nil, fields)
	if action == audit.KeyRevoked {
		changes = audit.Diff(fields, nil)
	}
	return audit.Event{
		Actor:   by,
		Action:  action,
		Subject: strconv.FormatInt(key.ID, 10),
		Owner:   key.UserID,
		Changes: changes,
	}
}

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

// KeyStore reads and writes API keys. Only the hash of a key's secret is stored.
type KeyStore struct {
	*engine
	checks [keyCheckBatchers]batcher[*keyCheck]
}

// selectKeys is the start of a query whose rows scanKey reads.
const selectKeys = `
	SELECT ` + accountColumns + `, k.id, k.name, k.scope, k.prefix, k.expires_at, k.rate_limit, k.replaces_owner_limit,
		k.created_at, k.created_by, k.last_used_at
	FROM api_keys k JOIN users u ON u.id = k.user_id`

func scanKey(row scanner) (auth.Key, error) {
	var (
		key                              auth.Key
		expiresAt, createdAt, lastUsedAt sql.NullInt64
	)
	account, err := scanAccountAnd(row,
		&key.ID, &key.Name, &key.Scope, &key.Prefix, &expiresAt, &key.RateLimit, &key.ReplacesOwnerLimit,
		&createdAt, &key.CreatedBy, &lastUsedAt)
	key.Account = account
	key.ExpiresAt = timeFromMillis(expiresAt)
	key.CreatedAt = timeFromMillis(createdAt)
	key.LastUsedAt = timeFromMillis(lastUsedAt)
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

// ListOfUser returns a user's own keys, and those that they have made for teams and other users, oldest first.
func (s *KeyStore) ListOfUser(ctx context.Context, user auth.Account) ([]auth.Key, error) {
	// A key that is older than the user was made by an earlier user of the same name.
	keys, err := collect(ctx, s.reads, scanKey,
		selectKeys+` WHERE k.user_id = $1 OR (k.created_by = $2 AND k.created_at >= $3) ORDER BY k.id`,
		user.ID, user.Name, user.CreatedAt.UnixMilli())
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

// Create stores a new key, given the hash of its secret. It returns the key with its ID, and with when and by whom it
// was made. It fails if the actor's own key has been revoked meanwhile, so that a request which is under way cannot
// replace a key that is being taken away.
func (s *KeyStore) Create(ctx context.Context, by audit.Actor, key auth.Key, hash []byte) (auth.Key, error) {
	var created auth.Key
	err := s.withFeedLock(ctx, retryKey{operation: "create key", id: key.Account.ID}, func(tx *changeTx) (err error) {
		if err := requireKeyParties(ctx, tx, by, key.Account); err != nil {
			return err
		}
		created, err = insertKey(ctx, tx, by, key, hash)
		return err
	})
	return created, wrap("create key", err)
}

// requireKeyParties fails if the key that makes a new key, or the account that it is for, no longer exists.
func requireKeyParties(ctx context.Context, tx *changeTx, by audit.Actor, account auth.Account) error {
	var makerExists, accountExists bool
	row := tx.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM api_keys WHERE id = $1), EXISTS (SELECT 1 FROM users WHERE id = $2)`,
		by.KeyID, account.ID)
	switch err := row.Scan(&makerExists, &accountExists); {
	case err != nil:
		return err
	case by.KeyID != 0 && !makerExists:
		return errs.WithCode(errs.CodeKeyInvalid, errs.Unauthenticated("this API key has just been revoked"))
	case !accountExists:
		return errs.Conflict("", "%q has just been deleted", account.Name)
	default:
		return nil
	}
}

func insertKey(ctx context.Context, tx *changeTx, by audit.Actor, key auth.Key, hash []byte) (auth.Key, error) {
	key.CreatedAt = time.Now().UTC().Truncate(time.Millisecond)
	key.CreatedBy = by.Name
	row := tx.QueryRowContext(ctx, `
		INSERT INTO api_keys (user_id, name, scope, hash, prefix, expires_at, rate_limit, replaces_owner_limit,
			created_at, created_by, configured)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, FALSE) RETURNING id`,
		key.Account.ID, key.Name, key.Scope, hash, key.Prefix, millisOrNull(key.ExpiresAt), key.RateLimit,
		key.ReplacesOwnerLimit, key.CreatedAt.UnixMilli(), key.CreatedBy)
	if err := row.Scan(&key.ID); err != nil {
		return auth.Key{}, err
	}
	return key, appendEvents(ctx, tx.transaction, keyEvent(by, audit.KeyCreated, key))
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

// revokeAccountKeys revokes all keys of a user or a team, and returns them. Keys are made under the feed's lock, so it
// misses none.
func revokeAccountKeys(ctx context.Context, tx *changeTx, by audit.Actor, accountID int64) ([]auth.Key, error) {
	return revokeKeysWhere(ctx, tx, by, `k.user_id = $1`, accountID)
}

// revokeKeysWhere revokes the keys that meet a condition on api_keys as k, and returns them.
func revokeKeysWhere(
	ctx context.Context, tx *changeTx, by audit.Actor, condition string, args ...any,
) ([]auth.Key, error) {
	keys, err := collect(ctx, tx, scanKey, selectKeys+` WHERE `+condition+` ORDER BY k.id`, args...)
	if err != nil {
		return nil, wrap("revoke keys", err)
	}
	for _, key := range keys {
		if err := revokeKey(ctx, tx.transaction, by, key); err != nil {
			return nil, wrap("revoke keys", err)
		}
	}
	return keys, nil
}

// keyEvent returns the event for audit.KeyCreated or audit.KeyRevoked. It holds no part of the secret.
func keyEvent(by audit.Actor, action audit.Action, key auth.Key) audit.Event {
	fields := audit.Fields{
		"owner":              key.Account.Name,
		"name":               audit.OrNull(key.Name),
		"scope":              key.Scope,
		"expiresAt":          audit.OrNull(key.ExpiresAt),
		"rateLimit":          audit.OrNull(key.RateLimit),
		"replacesOwnerLimit": audit.OrNull(key.ReplacesOwnerLimit),
	}
	if key.Account.IsTeam() {
		fields["team"] = key.Account.Name
	}
	changes := audit.Diff(nil, fields)
	if action == audit.KeyRevoked {
		changes = audit.Diff(fields, nil)
	}
	return audit.Event{
		Actor:   by,
		Action:  action,
		Subject: strconv.FormatInt(key.ID, 10),
		Owner:   key.Account.ID,
		Changes: changes,
	}
}

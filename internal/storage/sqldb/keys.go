package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// KeyStore reads and writes API keys.
type KeyStore struct {
	*engine
	keyChecks [8]batcher[*keyCheck] // chosen by the key's hash, so that one busy key delays few others
}

const selectKeys = `SELECT k.id, k.user_id, u.name, k.name, k.scope, k.created_at FROM api_keys k JOIN users u ON u.id = k.user_id`

func scanKey(row scanner) (auth.Key, error) {
	var (
		k         auth.Key
		createdAt sql.NullInt64
	)
	err := row.Scan(&k.ID, &k.UserID, &k.UserName, &k.Name, &k.Scope, &createdAt)
	k.CreatedAt = timeFrom(createdAt)
	return k, err
}

// Identity is who stands behind a secret.
type Identity struct {
	auth.Principal
	// PolicyVersion comes along, so that a node can tell for free that its policy is behind.
	PolicyVersion int64
}

// Identify returns the caller that a hashed secret stands for. It reads the
// database each time, so a revoked key stops at once on every node.
func (s *KeyStore) Identify(ctx context.Context, hash []byte) (Identity, error) {
	check := &keyCheck{hash: hash}
	if err := s.keyChecks[int(hash[0])%len(s.keyChecks)].submit(ctx, []*keyCheck{check}, s.checkKeys); err != nil {
		return Identity{}, wrap("read key", err)
	}
	if check.holder.Anonymous() {
		return Identity{}, errs.Unauthenticated("this API key is unknown or revoked; check that it was copied whole")
	}
	return check.holder, nil
}

type keyCheck struct {
	hash   []byte
	holder Identity // anonymous if there is no such key
}

// checkKeys reads each distinct key once.
func (s *KeyStore) checkKeys(ctx context.Context, checks []*keyCheck) error {
	holders := map[string]Identity{}
	for _, check := range checks {
		var known bool
		if check.holder, known = holders[string(check.hash)]; known {
			continue
		}
		var scope auth.Scope
		user, err := scanUser(s.keys.QueryRowContext(ctx, `
			SELECT `+userColumns+`, k.scope, (SELECT policy_version FROM feed_head WHERE id = 1)
			FROM api_keys k JOIN users u ON u.id = k.user_id WHERE k.hash = $1`, check.hash), &scope, &check.holder.PolicyVersion)
		if err == nil {
			check.holder.Principal = auth.NewPrincipal(user, scope)
		} else if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		holders[string(check.hash)] = check.holder
	}
	return nil
}

// List returns the keys whose IDs follow after, oldest first: those of one
// user, or of all if user is 0.
func (s *KeyStore) List(ctx context.Context, user, after int64, limit int) ([]auth.Key, error) {
	keys, err := collect(ctx, s.reads, scanKey,
		selectKeys+` WHERE CAST($1 AS BIGINT) IN (0, k.user_id) AND k.id > $2 ORDER BY k.id LIMIT $3`, user, after, limit)
	return keys, wrap("list keys", err)
}

// Create stores a key for a user.
func (s *KeyStore) Create(ctx context.Context, user auth.User, name string, scope auth.Scope, hash []byte) (auth.Key, error) {
	k := auth.Key{UserID: user.ID, UserName: user.Name, Name: name, Scope: scope, CreatedAt: time.Now().UTC().Truncate(time.Millisecond)}
	err := s.writes.QueryRowContext(ctx, `
		INSERT INTO api_keys (user_id, name, scope, hash, configured, created_at) VALUES ($1, $2, $3, $4, FALSE, $5)
		RETURNING id`, user.ID, name, scope, hash, k.CreatedAt.UnixMilli()).Scan(&k.ID)
	return k, wrap("create key", err)
}

// Find returns the key with the given ID, if there is one.
func (s *KeyStore) Find(ctx context.Context, id int64) (auth.Key, bool, error) {
	k, err := scanKey(s.reads.QueryRowContext(ctx, selectKeys+` WHERE k.id = $1`, id))
	if errors.Is(err, sql.ErrNoRows) {
		return k, false, nil
	}
	return k, err == nil, wrap("read key", err)
}

// Delete revokes a key.
func (s *KeyStore) Delete(ctx context.Context, id int64) error {
	_, err := s.writes.ExecContext(ctx, `DELETE FROM api_keys WHERE id = $1`, id)
	return wrap("delete key", err)
}

package sqldb

import (
	"context"
	"encoding/hex"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// ConfigureAdminKey applies the --admin-key flag. It gives the admin user the key with the given hash, in place of the
// key from an earlier call. If necessary it creates that user, or makes them an admin again.
//
// If the hash is the same as in the last call, it changes nothing, so that a restart does not undo a revocation or a
// demotion. It reports whether the key exists afterwards.
func (s *KeyStore) ConfigureAdminKey(ctx context.Context, hash []byte) (exists bool, err error) {
	hexHash := hex.EncodeToString(hash)
	isApplied := func(q querier) (bool, error) {
		settings, err := readSettings(ctx, q)
		if err != nil || settings[settingAdminKeyHash] != hexHash {
			return false, err
		}
		exists, err = keyExists(ctx, q, hash)
		return true, err
	}
	// Nearly every start ends here, and so works while the database is read-only.
	applied, err := isApplied(s.reads)
	if err != nil || applied {
		return exists, wrap("read the admin key", err)
	}

	err = s.withFeedLock(ctx, accountRetryKey(auth.AdminName), func(tx *changeTx) error {
		if applied, err := isApplied(tx); err != nil || applied {
			return err
		}

		exists = true
		if err := saveSetting(ctx, tx, settingAdminKeyHash, hexHash); err != nil {
			return err
		}
		return replaceConfiguredKey(ctx, tx, hash)
	})
	return exists, wrap("set the admin key", err)
}

// replaceConfiguredKey makes the key with the given hash the only one from --admin-key.
func replaceConfiguredKey(ctx context.Context, tx *changeTx, hash []byte) error {
	admin, err := setUpAdmin(ctx, tx)
	if err != nil {
		return err
	}
	// The operator may have chosen the secret of an existing key. That key stays only if it is all that the flag
	// promises: the admin's, with the admin scope and without limits.
	_, err = revokeKeysWhere(ctx, tx, audit.Server(), `
		(k.configured AND k.hash <> $1)
		OR (k.hash = $1 AND (k.user_id <> $2 OR k.scope <> $3 OR k.expires_at IS NOT NULL OR k.rate_limit <> ''))`,
		hash, admin.ID, auth.ScopeAdmin)
	if err != nil {
		return err
	}
	exists, err := keyExists(ctx, tx, hash)
	if err != nil {
		return err
	}
	if !exists {
		key := auth.Key{Account: admin, Name: "--admin-key", Scope: auth.ScopeAdmin}
		if _, err := insertKey(ctx, tx, audit.Server(), key, hash); err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, `UPDATE api_keys SET configured = TRUE WHERE hash = $1`, hash)
	return err
}

func keyExists(ctx context.Context, q querier, hash []byte) (bool, error) {
	return scanValue[bool](q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM api_keys WHERE hash = $1)`, hash))
}

// setUpAdmin makes sure that the user named auth.AdminName exists and is an admin, and returns them. The caller must
// give them a key.
func setUpAdmin(ctx context.Context, tx *changeTx) (auth.Account, error) {
	if _, err := tx.ExecContext(ctx, `DELETE FROM settings WHERE name = $1`, settingAdminKeyPending); err != nil {
		return auth.Account{}, err
	}
	user, err := findUser(ctx, tx, auth.AdminName)
	if errs.KindOf(err) == errs.KindNotFound {
		return insertAccount(ctx, tx, audit.Server(), auth.AdminName, auth.RoleAdmin)
	}
	if err != nil || user.Role == auth.RoleAdmin {
		return user, err
	}
	admin := user
	admin.Role = auth.RoleAdmin
	return admin, saveUser(ctx, tx, audit.Server(), user, admin)
}

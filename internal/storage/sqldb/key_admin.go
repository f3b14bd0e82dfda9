package sqldb

import (
	"context"
	"encoding/hex"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// adminKey is an API key that the server gives to the admin user when it starts.
type adminKey struct {
	name string
	hash []byte
	// configured is true for a key from --admin-key, which a later value of that flag replaces.
	configured bool
}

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
		row := q.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM api_keys WHERE hash = $1)`, hash)
		return true, row.Scan(&exists)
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
		if _, err := tx.ExecContext(ctx, `DELETE FROM api_keys WHERE configured AND hash <> $1`, hash); err != nil {
			return err
		}
		return grantAdminKey(ctx, tx, adminKey{name: "--admin-key", hash: hash, configured: true})
	})
	return exists, wrap("set the admin key", err)
}

// grantAdminKey makes sure that the user named auth.AdminName exists, is an admin, and has the key with admin scope.
func grantAdminKey(ctx context.Context, tx *changeTx, key adminKey) error {
	admin, err := findUser(ctx, tx, auth.AdminName)
	if errs.KindOf(err) == errs.KindNotFound {
		admin, err = insertAccount(ctx, tx, audit.Server(), auth.AdminName, auth.RoleAdmin)
	}
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM settings WHERE name = $1`, settingAdminKeyPending); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE users SET role = $2 WHERE id = $1`, admin.ID, auth.RoleAdmin); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO api_keys (user_id, name, scope, hash, configured, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (hash) DO UPDATE
		SET user_id = excluded.user_id, scope = excluded.scope, configured = excluded.configured`,
		admin.ID, key.name, auth.ScopeAdmin, key.hash, key.configured, time.Now().UnixMilli())
	return err
}

package sqldb

import (
	"context"
	"encoding/hex"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

// CreateFirstAdmin makes the admin user with the given key, if there is no user
// yet or AwaitFirstAdmin made the first. It reports whether it did.
func (s *UserStore) CreateFirstAdmin(ctx context.Context, hash []byte) (created bool, err error) {
	err = s.change(ctx, func(tx *changeTx) error {
		done, err := scanValue[bool](tx.QueryRowContext(ctx,
			`SELECT EXISTS (SELECT 1 FROM users) AND NOT EXISTS (SELECT 1 FROM settings WHERE name = $1)`, settingKeyAwaited))
		if err != nil || done {
			return err
		}
		created = true
		return grantAdminKey(ctx, tx, "first start", hash, false)
	})
	return created, wrap("create the admin", err)
}

// AwaitFirstAdmin makes the admin user if there is no user yet, so that links
// can have an owner before the first start. That start still makes the key.
func (s *UserStore) AwaitFirstAdmin(ctx context.Context) error {
	return wrap("create the admin", s.change(ctx, func(tx *changeTx) error {
		first, err := affected(ctx, tx,
			`INSERT INTO settings (name, value) SELECT $1, '' WHERE NOT EXISTS (SELECT 1 FROM users)`, settingKeyAwaited)
		if first > 0 {
			_, err = insertUser(ctx, tx, auth.AdminName, auth.RoleAdmin)
		}
		return err
	}))
}

// ConfigureAdminKey gives the admin user the key, in place of the one that an
// earlier call gave. The user is made, or made an admin again, if need be.
//
// With the same key as the last call it changes nothing, so that a restart
// undoes no revocation or demotion. It reports whether the key exists.
func (s *KeyStore) ConfigureAdminKey(ctx context.Context, hash []byte) (exists bool, err error) {
	err = s.change(ctx, func(tx *changeTx) error {
		settings, err := readSettings(ctx, tx)
		if err != nil {
			return err
		}
		if settings[settingAdminKeyHash] == hex.EncodeToString(hash) {
			return tx.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM api_keys WHERE hash = $1)`, hash).Scan(&exists)
		}
		exists = true
		if err := saveSetting(ctx, tx, settingAdminKeyHash, hex.EncodeToString(hash)); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM api_keys WHERE configured AND hash <> $1`, hash); err != nil {
			return err
		}
		return grantAdminKey(ctx, tx, "--admin-key", hash, true)
	})
	return exists, wrap("set the admin key", err)
}

func grantAdminKey(ctx context.Context, tx *changeTx, name string, hash []byte, configured bool) error {
	admin, err := findUser(ctx, tx, auth.AdminName)
	if errs.KindOf(err) == errs.KindNotFound {
		admin, err = insertUser(ctx, tx, auth.AdminName, auth.RoleAdmin)
	}
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM settings WHERE name = $1`, settingKeyAwaited); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE users SET role = $2 WHERE id = $1`, admin.ID, auth.RoleAdmin); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO api_keys (user_id, name, scope, hash, configured, created_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (hash) DO UPDATE SET user_id = excluded.user_id, scope = excluded.scope, configured = excluded.configured`,
		admin.ID, name, auth.ScopeAdmin, hash, configured, time.Now().UnixMilli())
	return err
}

package sqldb

import (
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
)

// CreateFirstAdmin creates the admin user with an API key that has the given hash and prefix, and reports whether it
// did. It does nothing if the database already has users, unless AwaitFirstAdmin created the first of them and the key
// is still due.
func (s *UserStore) CreateFirstAdmin(ctx context.Context, keyHash []byte, keyPrefix string) (created bool, err error) {
	// Nearly every start ends here, and so works while the database is read-only.
	done, err := hasFirstAdmin(ctx, s.reads)
	if err != nil || done {
		return false, wrap("look for the admin", err)
	}
	err = s.withFeedLock(ctx, accountRetryKey(auth.AdminName), func(tx *changeTx) error {
		alreadyDone, err := hasFirstAdmin(ctx, tx)
		created = err == nil && !alreadyDone
		if !created {
			return err
		}
		admin, err := setUpAdmin(ctx, tx)
		if err != nil {
			return err
		}
		key := auth.Key{Account: admin, Name: "first start", Scope: auth.ScopeAdmin, Prefix: keyPrefix}
		_, err = insertKey(ctx, tx, audit.Server(), key, keyHash)
		return err
	})
	return created, wrap("create the admin", err)
}

func hasFirstAdmin(ctx context.Context, q querier) (bool, error) {
	return scanValue[bool](q.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM users) AND NOT EXISTS (SELECT 1 FROM settings WHERE name = $1)`,
		settingAdminKeyPending))
}

// AwaitFirstAdmin creates the admin user without a key, if the database has no users yet. It does not block. It lets
// imported links have an owner before the server's first start, at which CreateFirstAdmin still adds the key.
func (s *UserStore) AwaitFirstAdmin(ctx context.Context) error {
	err := s.withFeedLock(ctx, accountRetryKey(auth.AdminName), func(tx *changeTx) error {
		inserted, err := rowsAffected(ctx, tx,
			`INSERT INTO settings (name, value) SELECT $1, '' WHERE NOT EXISTS (SELECT 1 FROM users)`,
			settingAdminKeyPending)
		if err != nil || inserted == 0 {
			return err
		}
		_, err = insertAccount(ctx, tx, audit.Server(), auth.AdminName, auth.RoleAdmin)
		return err
	})
	return wrap("create the admin", err)
}

package sqldb

import (
	"context"
	"time"

	"atajo/internal/core/auth"
)

// KeyUse is a use of an API key.
type KeyUse struct {
	KeyID int64
	At    time.Time
	// Prefix is auth.SecretPrefix of the secret that was presented.
	Prefix string
}

// RecordUses sets the time of each key's last use, unless some node has recorded one within auth.KeyUseInterval. A key
// without a prefix gets it too, unless the operator chose its secret.
//
// It does not take the feed's lock, and skips locked rows. It returns the IDs of the keys that it has skipped.
func (s *KeyStore) RecordUses(ctx context.Context, uses []KeyUse) (locked []int64, err error) {
	const selectDue = `SELECT id FROM api_keys WHERE id = $1 AND COALESCE(last_used_at, 0) <= $2`
	update := `
		UPDATE api_keys SET last_used_at = $3, prefix = CASE WHEN prefix = '' AND NOT configured THEN $4 ELSE prefix END
		WHERE id IN (` + selectDue + s.dialect.skipLocked + `)`
	selectArgs := make([][]any, len(uses))
	updateArgs := make([][]any, len(uses))
	for i, use := range uses {
		cutoff := use.At.Add(-auth.KeyUseInterval).UnixMilli()
		selectArgs[i] = []any{use.KeyID, cutoff}
		updateArgs[i] = []any{use.KeyID, cutoff, use.At.UnixMilli(), use.Prefix}
	}

	ctx = withShortBusyTimeout(ctx) // Waiting for another process would tie up the connection that requests need.
	err = s.transact(ctx, s.clicks, func(tx transaction) error {
		_, err := tx.execEach(ctx, update, updateArgs)
		if err != nil || !s.dialect.hasRowLocks {
			return err
		}
		return tx.queryEach(ctx, selectDue, selectArgs, func(i int, _ scanner) error {
			locked = append(locked, uses[i].KeyID)
			return nil
		})
	})
	return locked, wrap("record the use of keys", err)
}

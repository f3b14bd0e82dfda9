package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

const (
	// IdempotencyKeyLifetime is how long the answer to a request with an idempotency key is kept.
	IdempotencyKeyLifetime = 24 * time.Hour
	// maxPruneAnswerBytes bounds how much one statement of pruning deletes, since the answer to a batch is large.
	maxPruneAnswerBytes = 4 << 20
)

// ErrKeyUsed means that nothing was stored, because an answer is stored under the idempotency key already.
var ErrKeyUsed = errors.New("the idempotency key has been used")

// IdempotencyKeyStore holds the answers to requests that had an idempotency key. LinkStore.Create stores most of them:
// see KeyedCreate.
type IdempotencyKeyStore struct {
	*engine
}

func keyRetryKey(id []byte) retryKey {
	return retryKey{operation: "use idempotency key", name: string(id)}
}

// insertAnswer returns the statement that stores the answer $2 under the ID $1, unless the ID is in use.
func insertAnswer(d *dialect) string {
	return `INSERT INTO idempotency_keys (id, answer, created_at) ` + d.oneRow(`$1, $2, `+d.nowMillis) + `
		ON CONFLICT DO NOTHING`
}

// Save stores the answer to a request that has changed nothing else. It returns ErrKeyUsed if the ID is in use.
func (s *IdempotencyKeyStore) Save(ctx context.Context, id, answer []byte) error {
	inserted, err := s.execRetrying(ctx, keyRetryKey(id), insertAnswer(&s.dialect), id, answer)
	if err == nil && inserted == 0 {
		return ErrKeyUsed
	}
	return wrap("store answer", err)
}

// Find returns the answer with the given ID, or nil if there is none. It deletes one that has expired, so that the ID
// can be used again.
func (s *IdempotencyKeyStore) Find(ctx context.Context, id []byte) ([]byte, error) {
	var (
		answer         []byte
		createdAt, now int64
	)
	row := s.reads.QueryRowContext(ctx,
		`SELECT answer, created_at, `+s.dialect.nowMillis+` FROM idempotency_keys WHERE id = $1`, id)
	err := row.Scan(&answer, &createdAt, &now)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, wrap("read answer", err)
	}
	if now-createdAt < IdempotencyKeyLifetime.Milliseconds() {
		return answer, nil
	}
	_, err = s.execRetrying(ctx, keyRetryKey(id),
		`DELETE FROM idempotency_keys WHERE id = $1 AND created_at = $2 AND `+s.dialect.limitLockWait, id, createdAt)
	return nil, wrap("delete expired answer", err)
}

// Prune deletes some of the answers that were stored before the given time, and reports whether there may be more.
func (s *IdempotencyKeyStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	deleted, err := rowsAffected(ctx, s.clicks, `
		DELETE FROM idempotency_keys WHERE id IN (
			SELECT id FROM (
				SELECT id, sum(size) OVER (ORDER BY created_at ROWS UNBOUNDED PRECEDING) - size AS bytes_before
				FROM (
					SELECT id, created_at, length(answer) AS size FROM idempotency_keys
					WHERE created_at < $1 ORDER BY created_at LIMIT $2`+s.dialect.skipLocked+`) oldest
			) summed WHERE bytes_before < $3)`,
		before.UnixMilli(), maxPruneRows, maxPruneAnswerBytes)
	return deleted > 0, wrap("prune idempotency keys", err)
}

package sqldb

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// IdempotencyStore records requests and their responses for a while, so that any node can recognise a repeat.
type IdempotencyStore struct {
	*engine
}

// Find reports whether a request is recorded and has not expired. Its response is nil until Complete is called.
func (s *IdempotencyStore) Find(ctx context.Context, id []byte) (response []byte, found bool, err error) {
	response, err = scanValue[[]byte](s.auth.QueryRowContext(ctx,
		`SELECT response FROM idempotent_requests WHERE id = $1 AND expires_at > $2`, id, time.Now().UnixMilli()))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, false, nil
	}
	return response, err == nil, wrap("read request", err)
}

func requestRetryKey(id []byte) retryKey {
	return retryKey{operation: "record request", name: string(id)}
}

// Claim records a request that is about to be served. Of several calls with one ID, only one returns true.
func (s *IdempotencyStore) Claim(ctx context.Context, id []byte, expiresAt time.Time) (claimed bool, err error) {
	written, err := s.execRetrying(ctx, requestRetryKey(id), `
		INSERT INTO idempotent_requests (id, expires_at) `+s.dialect.oneRow(`$1, $2`)+`
		ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, response = NULL
		WHERE idempotent_requests.expires_at <= $3`,
		id, expiresAt.UnixMilli(), time.Now().UnixMilli())
	return written > 0, wrap("claim request", err)
}

// Complete stores the response to a claimed request, which must not be empty.
func (s *IdempotencyStore) Complete(ctx context.Context, id, response []byte) error {
	_, err := s.execRetrying(ctx, requestRetryKey(id),
		`UPDATE idempotent_requests SET response = $2 WHERE id = $1 AND `+s.dialect.limitLockWait, id, response)
	return wrap("store response", err)
}

// Release forgets a claimed request, so that it can be claimed again.
func (s *IdempotencyStore) Release(ctx context.Context, id []byte) error {
	_, err := s.execRetrying(ctx, requestRetryKey(id),
		`DELETE FROM idempotent_requests WHERE id = $1 AND `+s.dialect.limitLockWait, id)
	return wrap("release request", err)
}

// Prune deletes some of the requests that expired before the given time, and reports whether there may be more.
func (s *IdempotencyStore) Prune(ctx context.Context, before time.Time) (more bool, err error) {
	// The outer condition spares a row that is claimed again while the statement runs.
	deleted, err := rowsAffected(ctx, s.clicks, `
		DELETE FROM idempotent_requests WHERE expires_at < $1 AND id IN (
			SELECT id FROM idempotent_requests WHERE expires_at < $1 LIMIT $2`+s.dialect.skipLocked+`)`,
		before.UnixMilli(), maxPruneRows)
	return deleted == maxPruneRows, wrap("prune requests", err)
}

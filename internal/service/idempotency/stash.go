package idempotency

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"time"

	"atajo/internal/core/auth"
)

// Stash stores a value that is too large for a cookie, for a later request of the same user to any node. It returns
// the token with which Unstash reads the value.
func (s *Service) Stash(ctx context.Context, p auth.Principal, value []byte, lifetime time.Duration) (string, error) {
	token := rand.Text()
	serve := func() []byte { return value }
	_, err := s.Do(ctx, p, Request{Fingerprint: stashFingerprint(p, token), Lifetime: lifetime, Serve: serve})
	return token, err
}

// Unstash returns the value that the principal has stashed under a token, or nil if there is none or it has expired.
func (s *Service) Unstash(ctx context.Context, p auth.Principal, token string) ([]byte, error) {
	record, err := newRecord(stashFingerprint(p, token))
	if err != nil {
		return nil, err
	}
	return s.awaitResponse(ctx, record)
}

func stashFingerprint(p auth.Principal, token string) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "stash %d %s", p.Account.ID, token))
}

package manage

import (
	"context"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
)

const (
	hashQueue    = 64
	hashPatience = 5 * time.Second
)

// hashing caps what password hashes take from redirects: one runs at a time,
// and a rest follows it. Each kind of caller has its own, so that guessing at
// one door does not shut another.
type hashing struct {
	queue, turn chan struct{}
	restFactor  time.Duration
}

// newHashing returns a hashing that takes at most 1/share of one core.
func newHashing(share int) *hashing {
	return &hashing{queue: make(chan struct{}, hashQueue), turn: make(chan struct{}, 1), restFactor: time.Duration(share - 1)}
}

// do runs hash in its turn, unless that is too far off.
func (h *hashing) do(ctx context.Context, hash func()) error {
	busy := errs.RateLimited(hashPatience, "too many passwords are being checked; try again in a moment")
	select {
	case h.queue <- struct{}{}:
		defer func() { <-h.queue }()
	default:
		return busy
	}
	select {
	case h.turn <- struct{}{}:
	case <-time.After(hashPatience):
		return busy
	case <-ctx.Done():
		return busy
	}
	begun := time.Now()
	defer func() { time.AfterFunc(min(h.restFactor*time.Since(begun), hashPatience/10), func() { <-h.turn }) }()
	hash()
	return nil
}

// hash checks and hashes a password that is being set.
func (m *Manager) hash(ctx context.Context, password string) (hash string, err error) {
	if err := checkText("password", password, MaxPasswordLength); err != nil {
		return "", err
	}
	err = m.ownerHashing.do(ctx, func() { hash = auth.HashPassword(password) })
	return hash, err
}

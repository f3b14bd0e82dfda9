package manage

import (
	"context"
	"crypto/sha256"
	"net/netip"
	"strconv"
	"time"

	"atajo/internal/auth"
	"atajo/internal/link"
	"atajo/internal/ratelimit"
)

const (
	// guessesPerMinute holds for each address at each link, or user's name.
	guessesPerMinute = 10
	// provenPasswords is how many right passwords a node remembers.
	provenPasswords = 10_000
)

// Unlock checks a visitor's password for a link. A wrong one is Forbidden.
func (m *Manager) Unlock(ctx context.Context, route *link.Route, client netip.Addr, password string) error {
	key := "unlock:" + strconv.FormatInt(route.ID, 10) + ":" + ratelimit.AddressKey(client)
	right, err := m.guess(ctx, m.visitorHashing, key, route.Opts().PasswordHash, password)
	if err == nil && !right {
		return link.Forbidden("that is not the password")
	}
	return err
}

// guess checks a password, within the limit on attempts under key. A password
// that was right before costs neither an attempt nor a hash, so a crowd that
// knows it gets through.
func (m *Manager) guess(ctx context.Context, hashing *hashing, key, hash, password string) (right bool, err error) {
	proof := sha256.Sum256([]byte(hash + "\x00" + password))
	wait := m.guessLimit.buckets.Wait(key, time.Now())
	if wait == 0 {
		if _, proven := m.proven.GetIfPresent(proof); proven {
			return true, nil
		}
		wait = m.guessLimit.buckets.Take(key, 1, time.Now())
	}
	if wait == 0 && m.config.Buckets != nil {
		wait, _ = m.config.Buckets.Take(ctx, key, m.guessLimit.rate, 1) // failing that, this node's limit holds
	}
	if wait > 0 {
		return false, link.Limited(wait, "there were too many wrong passwords; try again in %s", wholeSeconds(wait))
	}
	if err = hashing.do(ctx, func() { right = auth.PasswordMatches(hash, password) }); right {
		m.proven.Set(proof, struct{}{})
	}
	return right, err
}

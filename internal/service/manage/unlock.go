package manage

import (
	"context"
	"crypto/sha256"
	"strconv"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/visitor"
)

const (
	// guessesPerMinute holds for each address at each link, or user's name.
	guessesPerMinute = 10
	// provenPasswords is how many right passwords a node remembers.
	provenPasswords = 10_000
)

// Unlock checks a visitor's password for a link. A wrong one is Forbidden.
func (m *Manager) Unlock(ctx context.Context, route *link.Route, from visitor.Origin, password string) error {
	right, err := m.guess(ctx, m.visitorHashing, passwordAttempt{
		subject: "unlock:" + strconv.FormatInt(route.ID, 10), from: from, hash: route.Opts().PasswordHash, password: password,
	})
	if err == nil && !right {
		return errs.Forbidden("that is not the password")
	}
	return err
}

// passwordAttempt is one try at the password of a link or a user.
type passwordAttempt struct {
	subject        string // names the link or the user
	from           visitor.Origin
	hash, password string
}

// guess checks a password, within the limit on attempts. A password that was
// right before costs neither an attempt nor a hash, so a crowd that knows it
// gets through.
func (m *Manager) guess(ctx context.Context, hashing *hashing, attempt passwordAttempt) (right bool, err error) {
	tooMany := func(wait time.Duration) error {
		return errs.RateLimited(wait, "there were too many wrong passwords; try again in %s", wholeSeconds(wait))
	}
	buckets := m.guessLimit.bucketsOf(attempt.subject, attempt.from)
	for _, b := range buckets {
		if wait := b.buckets.Wait(b.key, time.Now()); wait > 0 {
			return false, tooMany(wait)
		}
	}
	proof := sha256.Sum256([]byte(attempt.hash + "\x00" + attempt.password))
	if _, proven := m.proven.GetIfPresent(proof); proven {
		return true, nil
	}
	for _, b := range buckets {
		wait := b.buckets.Take(b.key, 1, time.Now())
		if wait == 0 && m.config.Buckets != nil {
			wait, _ = m.config.Buckets.Take(ctx, b.key, b.rate, 1) // failing that, this node's limit holds
		}
		if wait > 0 {
			return false, tooMany(wait)
		}
	}
	err = hashing.do(ctx, func() { right = auth.PasswordMatches(attempt.hash, attempt.password) })
	if right {
		m.proven.Set(proof, struct{}{})
	}
	return right, err
}

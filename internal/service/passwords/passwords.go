// Package passwords hashes and verifies the passwords of users and links. It limits both the number of guesses and
// the CPU that hashing takes.
package passwords

import (
	"context"
	"crypto/sha256"
	"strconv"
	"time"

	"github.com/maypok86/otter/v2"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/validate"
	"atajo/internal/core/visitor"
	"atajo/internal/lib/ratelimit"
)

// MaxLength is the longest password, in characters.
const MaxLength = 256

const (
	// guessesPerMinute is the limit for one client address on one link or user name.
	guessesPerMinute = 10
	// maxVerified is how many correct passwords a node remembers.
	maxVerified = 10_000
)

// digest identifies a password together with the hash that it matched.
type digest = [sha256.Size]byte

// Hasher is safe for concurrent use.
type Hasher struct {
	// Each use has its own queue, so that a flood of guesses at a link does not stop users from signing in.
	newPasswords *hashQueue
	signIns      *hashQueue
	linkVisits   *hashQueue

	guesses  *ratelimit.AddressLimiter
	verified *otter.Cache[digest, struct{}]
}

// NewHasher returns a Hasher. If shared is nil, each node limits guesses on its own.
func NewHasher(shared ratelimit.SharedBuckets) *Hasher {
	return &Hasher{
		newPasswords: newHashQueue(2),
		signIns:      newHashQueue(4),
		linkVisits:   newHashQueue(4),
		guesses:      ratelimit.NewAddressLimiter(ratelimit.Rate{N: guessesPerMinute, Per: time.Minute}, shared),
		verified:     otter.Must(&otter.Options[digest, struct{}]{MaximumSize: maxVerified}),
	}
}

// Hash checks a new password that a user has chosen, and returns its hash.
func (h *Hasher) Hash(ctx context.Context, userID int64, password string) (hash string, err error) {
	if err := validate.Line("password", password, MaxLength); err != nil {
		return "", err
	}
	err = h.newPasswords.runFor(ctx, sourceOfUser(userID), func() { hash = auth.HashPassword(password) })
	return hash, err
}

// Stretch is auth.StretchSecret for a secret that depends on a user's new password. It waits its turn as Hash does.
func (h *Hasher) Stretch(ctx context.Context, userID int64, secret, salt []byte) (key []byte, err error) {
	err = h.newPasswords.runFor(ctx, sourceOfUser(userID), func() { key = auth.StretchSecret(secret, salt) })
	return key, err
}

// Attempt is one guess at a password.
type Attempt struct {
	Password string
	Hash     string // of the correct password
	From     visitor.ClientAddress
}

// VerifyUser reports whether an attempt at the named user's password is correct.
func (h *Hasher) VerifyUser(ctx context.Context, name string, attempt Attempt) (bool, error) {
	return h.verify(ctx, h.signIns, "sign-in:"+link.Fold(name), attempt)
}

// VerifyLink reports whether an attempt at a link's password is correct.
func (h *Hasher) VerifyLink(ctx context.Context, linkID int64, attempt Attempt) (bool, error) {
	return h.verify(ctx, h.linkVisits, "unlock:"+strconv.FormatInt(linkID, 10), attempt)
}

// verify checks a password, within the limit on guesses at the resource. A password that was correct before costs
// neither a guess nor a hash, so many visitors who all know it get through.
func (h *Hasher) verify(ctx context.Context, queue *hashQueue, resource string, attempt Attempt) (bool, error) {
	buckets := h.guesses.Buckets(resource, attempt.From.Client, attempt.From.UntrustedProxy)
	// This comes before the cache, or a client who is over the limit could go on guessing against the cache.
	for _, bucket := range buckets {
		if wait := bucket.PeekLocal(); wait > 0 {
			return false, tooManyGuesses(wait)
		}
	}
	key := sha256.Sum256([]byte(attempt.Hash + "\x00" + attempt.Password))
	if _, ok := h.verified.GetIfPresent(key); ok {
		return true, nil
	}
	for _, bucket := range buckets {
		if wait := bucket.TakeLocalAndShared(ctx, 1); wait > 0 {
			return false, tooManyGuesses(wait)
		}
	}

	correct := false
	check := func() { correct = auth.PasswordMatches(attempt.Hash, attempt.Password) }
	err := queue.runFor(ctx, sourceOf(attempt.From), check)
	if correct {
		h.verified.Set(key, struct{}{})
	}
	return correct, err
}

func tooManyGuesses(wait time.Duration) error {
	return errs.RateLimited(wait, "there were too many wrong passwords; try again in %s",
		ratelimit.RoundUpToSeconds(wait))
}

package ratelimit

import (
	"context"
	"math"
	"time"
)

// Result is the outcome of an attempt to take tokens from a bucket.
type Result struct {
	// Wait is 0 if the tokens were taken, and otherwise how long it will be until there are enough.
	Wait time.Duration
	// UntilFull is how long the bucket, as the attempt has left it, needs to become full.
	UntilFull time.Duration
}

// Quota is the state of the tightest limit that a request has met.
type Quota struct {
	Checked bool // TakeAll has been called

	Limit     int       // the tokens in a full bucket, or 0 if the request has met no limit
	Remaining int       // the tokens that can be taken now
	FullAt    time.Time // when the bucket is full again, if nothing more is taken
}

type quotaKey struct{}

// WithQuota returns a context in which TakeAll fills in the returned Quota. Calls of TakeAll with that context must not
// be concurrent.
func WithQuota(ctx context.Context) (context.Context, *Quota) {
	quota := &Quota{}
	return context.WithValue(ctx, quotaKey{}, quota), quota
}

// noteChecked marks the context's Quota as checked, even if no limit applies.
func noteChecked(ctx context.Context) {
	if quota, ok := ctx.Value(quotaKey{}).(*Quota); ok {
		quota.Checked = true
	}
}

// noteQuota puts a bucket's state in the context's Quota, if the bucket has refused or is the tightest so far.
func noteQuota(ctx context.Context, rate Rate, result Result) {
	quota, ok := ctx.Value(quotaKey{}).(*Quota)
	if !ok || rate.Off() {
		return
	}
	remaining := rate.remaining(result.UntilFull)
	fullAt := time.Now().Add(result.UntilFull)
	isTighter := remaining < quota.Remaining || (remaining == quota.Remaining && fullAt.After(quota.FullAt))
	if quota.Limit == 0 || result.Wait > 0 || isTighter {
		*quota = Quota{Checked: true, Limit: rate.N, Remaining: remaining, FullAt: fullAt}
	}
}

// remaining returns the whole tokens in a bucket that needs the given time to become full.
func (r Rate) remaining(untilFull time.Duration) int {
	const roundingError = 1e-6 // must not count as a token that is partly missing
	missing := math.Ceil(float64(untilFull)/float64(r.Per)*float64(r.N) - roundingError)
	if missing >= float64(r.N) {
		return 0
	}
	return r.N - int(missing)
}

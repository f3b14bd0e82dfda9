package resolve

import (
	"log/slog"
	"sync"
	"time"
)

// breakerThreshold is how many consecutive failures open a circuit breaker.
const breakerThreshold = 5

// breaker is a circuit breaker that keeps visits from waiting on a database that
// is down. While it is open it allows one trial call at a time, and any success
// closes it.
//
// It is not github.com/sony/gobreaker, because that would turn more visits into
// 503s. gobreaker ignores the result of every call that began before it opened.
// Here thousands of calls may be running, and a few can fail together while the
// rest succeed, as when a batch or some pooled connections fail. The first of
// those successes closes this breaker, whereas gobreaker would reject all calls
// until its timeout had passed and a trial call had returned. gobreaker also waits
// for a trial call however long it takes, where this breaker allows another.
type breaker struct {
	log *slog.Logger

	mu        sync.Mutex
	failures  int       // consecutive
	nextTrial time.Time // when the open breaker allows its next call
}

// allow reports whether a call that should end within timeout may begin. If it
// may, the caller must pass the call's result to record.
func (b *breaker) allow(timeout time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures < breakerThreshold {
		return true
	}
	now := time.Now()
	if now.Before(b.nextTrial) {
		return false
	}
	b.nextTrial = now.Add(timeout + breakerOpenTimeout)
	return true
}

// record takes the result of a call, and logs when that opens or closes the breaker.
func (b *breaker) record(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		if b.failures >= breakerThreshold {
			b.log.Info("look-ups work again")
		}
		b.failures = 0
		return
	}
	b.nextTrial = time.Now().Add(breakerOpenTimeout)
	b.failures++
	if b.failures == breakerThreshold {
		b.log.Warn("look-ups fail", "error", err)
	}
}

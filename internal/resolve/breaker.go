package resolve

import (
	"log/slog"
	"sync"
	"time"
)

const (
	breakerFailures = 5
	breakerPause    = 100 * time.Millisecond
)

// breaker keeps visits from waiting on a database that is down. After several
// failures in a row it admits one look-up at a time, until one succeeds.
type breaker struct {
	log *slog.Logger

	mu       sync.Mutex
	failures int
	nextTry  time.Time
}

// admit reports whether a look-up that takes at most patience may begin.
func (b *breaker) admit(patience time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.failures < breakerFailures {
		return true
	}
	now := time.Now()
	if now.Before(b.nextTry) {
		return false
	}
	b.nextTry = now.Add(patience + breakerPause)
	return true
}

// note takes the outcome of an admitted look-up.
func (b *breaker) note(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil {
		if b.failures >= breakerFailures {
			b.log.Info("look-ups work again")
		}
		b.failures = 0
		return
	}
	b.nextTry = time.Now().Add(breakerPause)
	if b.failures++; b.failures == breakerFailures {
		b.log.Warn("look-ups fail", "error", err)
	}
}

package redis

import (
	"sync"
	"time"
)

// logInterval is the shortest time between two log lines about one lasting fault.
const logInterval = 5 * time.Minute

// logLimit allows one log line in each logInterval. It is safe for concurrent use.
type logLimit struct {
	mu   sync.Mutex
	last time.Time
}

func (l *logLimit) allow() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.last.IsZero() && time.Since(l.last) < logInterval {
		return false
	}
	l.last = time.Now()
	return true
}

package reqlog

import (
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"atajo/internal/core/errs"
)

const (
	// In each failureWindow, the first maxLoggedPerKind failures of each kind are logged.
	failureWindow    = 5 * time.Second
	maxLoggedPerKind = 10

	// maxKinds is how many kinds a window tells apart by their cause. Further ones go by operation and status alone,
	// of which there is a fixed number.
	maxKinds = 100
)

// failureKind is what similar failures have in common. Each kind has a limit of its own, so that a flood of one does
// not hide another.
type failureKind struct {
	operation string
	status    int
	// cause is the part of the error that does not vary: the message for users, or else the step that failed.
	cause string
}

func kindOf(e *Entry) failureKind {
	kind := failureKind{operation: e.Operation, status: e.Status}
	if userErr, ok := errors.AsType[*errs.Error](e.Err); ok {
		kind.cause = userErr.Message
	} else {
		step, _, _ := strings.Cut(e.Err.Error(), ":")
		kind.cause = redact(step)
	}
	return kind
}

// failureLimiter counts the failures of each kind in the current window. Its zero value is ready to use.
type failureLimiter struct {
	mu     sync.Mutex
	counts map[failureKind]int
}

// allow counts a failure, and reports whether it may be logged.
func (l *failureLimiter) allow(kind failureKind) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.counts == nil {
		l.counts = map[failureKind]int{}
	}
	if l.counts[kind] == 0 && len(l.counts) >= maxKinds {
		kind.cause = "other causes"
	}
	l.counts[kind]++
	return l.counts[kind] <= maxLoggedPerKind
}

// reset starts a new window, and returns how many failures of each kind the last one has not allowed.
func (l *failureLimiter) reset() (omitted map[failureKind]int) {
	l.mu.Lock()
	counts := l.counts
	l.counts = nil
	l.mu.Unlock()

	maps.DeleteFunc(counts, func(_ failureKind, count int) bool { return count <= maxLoggedPerKind })
	for kind := range counts {
		counts[kind] -= maxLoggedPerKind
	}
	return counts
}

// Package pace keeps work that can wait from delaying requests on a busy core.
//
// Go's scheduler has no priorities. It lets a goroutine run for 10 to 20 ms, and
// until then looks at the network only if nothing else is runnable. So such work
// runs in short stints, and after each gives way until no request is waiting.
package pace

import (
	"runtime"
	"time"
)

const (
	stint = time.Millisecond
	// However busy the core, a pause is at most this many times as long as the work before it.
	mostRest, leastRest = 8, 0.5
	// rushAfter is the time in which a Pacer from New goes from the one to the other.
	rushAfter = 400 * time.Millisecond
)

// Needed reports whether requests have few other cores to run on.
func Needed() bool { return runtime.GOMAXPROCS(0) <= 2 }

// Pacer serves one job of one goroutine. A nil Pacer never pauses.
type Pacer struct {
	begun time.Time // zero if it never rushes
	since time.Time // the end of the last pause
}

// New returns a Pacer for work that must keep up with the requests, such as their
// clicks. The longer the job takes, the less it gives way.
func New() *Pacer {
	p := NewLowPriority()
	if p != nil {
		p.begun = p.since
	}
	return p
}

// NewLowPriority returns a Pacer for work that may be left a ninth of the core.
func NewLowPriority() *Pacer {
	if !Needed() {
		return nil
	}
	return &Pacer{since: time.Now()}
}

// Step is to be called often during long work. It pauses after each stint.
func (p *Pacer) Step() {
	if p == nil {
		return
	}
	// Beyond a few stints, the time has probably gone on waiting for a server or a disk.
	if worked := time.Since(p.since); worked >= stint {
		Yield(time.Duration(p.rest() * float64(min(worked, 4*stint))))
		p.since = time.Now()
	}
}

func (p *Pacer) rest() float64 {
	if p.begun.IsZero() {
		return mostRest
	}
	return max(leastRest, mostRest*(1-float64(time.Since(p.begun))/float64(rushAfter)))
}

// Package pace keeps background work from delaying requests on a busy core.
package pace

import (
	"runtime"
	"time"
)

// stint is how long background work runs before requests get a turn. Left to
// itself, Go's scheduler would let it run for 10 to 20 ms.
const stint = 1500 * time.Microsecond

// Pacer serves one goroutine. A nil Pacer never pauses.
type Pacer struct {
	since time.Time
}

// New returns a Pacer, or nil if requests have other cores to run on.
func New() *Pacer {
	if runtime.GOMAXPROCS(0) > 2 {
		return nil
	}
	return &Pacer{since: time.Now()}
}

// Step is to be called often during long work. After each stint it lets the
// requests that have arrived go first.
func (p *Pacer) Step() {
	if p == nil || time.Since(p.since) < stint {
		return
	}
	// The scheduler polls the network only when nothing is runnable, so
	// yielding alone would let no new request in.
	time.Sleep(20 * time.Microsecond)
	runtime.Gosched()
	p.since = time.Now()
}

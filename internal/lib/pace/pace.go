// Package pace keeps background work from delaying requests on a machine with one or two cores.
//
// Go's scheduler has no priorities. It lets a goroutine run for 10 to 20 ms before preempting it, and until then
// it polls the network only if nothing else is runnable. A request that arrives during background work would wait
// that long.
//
// A [Pacer] therefore divides such work into time slices of a millisecond, and after each one calls [Yield], which
// waits until no request needs the core. With more than two cores, neither does anything.
package pace

import (
	"runtime"
	"time"
)

const (
	// timeSlice is how long a job works before it yields.
	timeSlice = time.Millisecond
	// maxCountedWork limits the work that a pause is measured against. If more time has passed since the last
	// pause, the job probably spent it waiting for a server or a disk, not using the core.
	maxCountedWork = 4 * timeSlice

	// The pause ratio is the longest that a pause may be, however busy the core, as a multiple of the work before
	// it. A Pacer from New starts at maxPauseRatio, which falls linearly over rampDuration, down to minPauseRatio.
	maxPauseRatio = 8
	minPauseRatio = 0.5
	rampDuration  = 400 * time.Millisecond
)

// Needed reports whether the process has so few cores that background work can delay requests.
func Needed() bool { return runtime.GOMAXPROCS(0) <= 2 }

// Pacer paces one job on one goroutine. A nil Pacer is valid, and never pauses.
type Pacer struct {
	rampStart  time.Time // when the job began, or zero if the pause ratio stays at its maximum
	sliceStart time.Time // when the last pause ended
}

// New returns a Pacer for work that must keep up with the requests, such as processing their clicks. The longer
// the job takes, the less it yields. New returns nil if pacing is not Needed.
func New() *Pacer {
	if !Needed() {
		return nil
	}
	now := time.Now()
	return &Pacer{rampStart: now, sliceStart: now}
}

// NewLowPriority returns a Pacer for work that can wait. However long the job takes, it may get as little as a
// ninth of a busy core. NewLowPriority returns nil if pacing is not Needed.
func NewLowPriority() *Pacer {
	if !Needed() {
		return nil
	}
	return &Pacer{sliceStart: time.Now()}
}

// Step yields if the job has used up its time slice. Call it often during long work.
func (p *Pacer) Step() {
	if p == nil {
		return
	}
	worked := time.Since(p.sliceStart)
	if worked < timeSlice {
		return
	}
	maxPause := p.pauseRatio() * float64(min(worked, maxCountedWork))
	Yield(time.Duration(maxPause))
	p.sliceStart = time.Now()
}

func (p *Pacer) pauseRatio() float64 {
	if p.rampStart.IsZero() {
		return maxPauseRatio
	}
	progress := float64(time.Since(p.rampStart)) / float64(rampDuration)
	return max(minPauseRatio, maxPauseRatio*(1-progress))
}

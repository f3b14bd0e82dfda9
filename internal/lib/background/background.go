// Package background keeps long work from delaying requests on a machine with few cores.
//
// Go's scheduler has no priorities, and lets a goroutine run for 10 to 20 ms before it looks for another. The operating
// system has priorities, so [Run] gives the work a thread of its own and lowers that thread's. A request then
// interrupts the work, which still gets a fixed share of a full core and all of an idle one.
package background

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
)

// Priority says how far work stands behind requests. It is added to the nice value of the work's thread.
type Priority int

const (
	// KeepUp is for work that must keep up with the requests, such as recording their clicks. It gets a quarter of a
	// core that is full of requests.
	KeepUp Priority = 5
	// CanWait is for work that may take long, such as a search. It gets a tenth of such a core.
	CanWait Priority = 10
)

// minProcs is enough for requests, and for closing a batch of clicks, recording one, and a search.
const minProcs = 4

// ReserveProcs raises GOMAXPROCS on a machine with few cores, unless the environment sets it. A server must call it
// first.
//
// Go runs only GOMAXPROCS goroutines at once, and one whose thread waits for the core still counts. Without spare ones,
// requests would wait for the work that was meant to wait for them.
func ReserveProcs() {
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < minProcs {
		runtime.GOMAXPROCS(minProcs)
	}
}

// Run calls work at a lower priority, and returns its error. If work panics, so does Run. Goroutines that work starts
// have the normal priority.
//
// Each call occupies a thread of the operating system, so the caller must bound how many run at once.
func Run(priority Priority, work func() error) error {
	var (
		err      error
		panicked any
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				panicked = fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
			}
		}()
		err = runOnThisThread(priority, work)
	}()
	<-done
	if panicked != nil {
		panic(panicked)
	}
	return err
}

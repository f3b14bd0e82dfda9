package pace

import (
	"os"
	"runtime"
	"time"
)

// minRequestTime is less than any request takes. If runtime.Gosched returns sooner, no request ran in between.
const minRequestTime = 8 * time.Microsecond

// Yield lets requests run until none is waiting for the core, or for about the timeout, and reports whether any
// did. Call it just before a step that cannot be divided, such as a commit. It returns at once if pacing is not
// Needed.
//
// runtime.Gosched alone is not enough, because a request's goroutine is not runnable until the scheduler has polled
// the network. So Yield alternates between waiting for a poll and calling Gosched.
func Yield(timeout time.Duration) (contended bool) {
	if !Needed() {
		return false
	}
	r, w, err := os.Pipe()
	if err != nil { // The process is out of file descriptors.
		yieldWithoutPipe()
		return false
	}
	defer r.Close()
	defer w.Close()
	if err := r.SetReadDeadline(time.Now().Add(timeout)); err != nil { // On Windows, the scheduler polls no pipes.
		yieldWithoutPipe()
		return false
	}

	for awaitNetworkPoll(r, w) == nil {
		start := time.Now()
		runtime.Gosched() // This queues the goroutine behind those that the same poll has woken.
		if time.Since(start) < minRequestTime {
			break
		}
		contended = true
	}
	return contended
}

// yieldWithoutPipe is a less precise fallback, which cannot tell whether requests are waiting.
func yieldWithoutPipe() {
	time.Sleep(minRequestTime)
	runtime.Gosched()
}

// awaitNetworkPoll returns when the scheduler next polls the network, or with an error at r's read deadline.
//
// It writes a byte to the pipe, and parks the goroutine until the pipe is readable, which the scheduler learns only
// by polling. runtime.Gosched would return before the poll. time.Sleep would return either before it or, on an idle
// core, a millisecond late.
func awaitNetworkPoll(r, w *os.File) error {
	conn, err := r.SyscallConn()
	if err != nil {
		return err
	}
	var (
		token    [1]byte
		written  bool
		writeErr error
	)
	// When the callback returns false, Read parks the goroutine until the pipe is readable, and calls it again.
	err = conn.Read(func(uintptr) (done bool) {
		if written {
			return true
		}
		written = true
		_, writeErr = w.Write(token[:])
		return writeErr != nil
	})
	if err != nil {
		return err
	}
	if writeErr != nil {
		return writeErr
	}
	_, err = r.Read(token[:])
	return err
}

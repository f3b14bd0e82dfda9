package pace

import (
	"cmp"
	"os"
	"runtime"
	"time"
)

// quiet is less than any request takes. A round that is over sooner had none.
const quiet = 8 * time.Microsecond

// Yield returns once no request is waiting for the core, or after about patience,
// and reports whether any was. It suits the moment before a step that cannot pause.
func Yield(patience time.Duration) (met bool) {
	if !Needed() {
		return false
	}
	r, w, err := os.Pipe()
	if err == nil {
		defer r.Close()
		defer w.Close()
		err = r.SetReadDeadline(time.Now().Add(patience))
	}
	if err != nil { // out of files, or on Windows, where the scheduler polls no pipes
		time.Sleep(quiet)
		runtime.Gosched()
		return false
	}
	for awaitPoll(r, w) == nil {
		begun := time.Now()
		runtime.Gosched() // behind the connections that the same poll has woken
		if time.Since(begun) < quiet {
			break
		}
		met = true
	}
	return met
}

// awaitPoll returns when the scheduler next looks at the network, since only then
// does it learn that the pipe holds a byte. A yield would return before that, and
// a sleep either before it, or on an idle core a millisecond late.
func awaitPoll(r, w *os.File) error {
	raw, err := r.SyscallConn()
	if err != nil {
		return err
	}
	var (
		token    [1]byte
		sent     int
		writeErr error
	)
	err = raw.Read(func(uintptr) (done bool) {
		if done = sent > 0; !done {
			sent, writeErr = w.Write(token[:])
		}
		return done || writeErr != nil
	})
	if err = cmp.Or(err, writeErr); err == nil {
		_, err = r.Read(token[:])
	}
	return err
}

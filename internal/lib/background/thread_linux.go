package background

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// runOnThisThread lowers the priority of the goroutine's thread, and calls work. The goroutine must end afterwards.
func runOnThisThread(priority Priority, work func() error) error {
	// Raising a priority again takes privileges, so the thread stays locked. Go then ends it with the goroutine.
	runtime.LockOSThread()
	thread := unix.Gettid()
	if thread == unix.Getpid() {
		// The main thread cannot be ended, and tools show its priority as that of the process. While it is locked here,
		// the next goroutine gets another.
		defer runtime.UnlockOSThread()
		return Run(priority, work)
	}

	// If a sandbox forbids these calls, the work still has a thread of its own, which takes turns with the requests.
	if nice, err := niceOf(thread); err == nil {
		_ = unix.Setpriority(unix.PRIO_PROCESS, thread, nice+int(priority))
	}
	return work()
}

func niceOf(thread int) (int, error) {
	const offset = 20 // The system call returns this minus the nice value, so that the result is never negative.
	value, err := unix.Getpriority(unix.PRIO_PROCESS, thread)
	return offset - value, err
}

package background

import (
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

func TestOnlyTheWorkHasTheLowerPriority(t *testing.T) {
	const lowestPriority = 19
	normal := mustNice(t, unix.Getpid())
	// Each call ends a thread, so Go has to start new ones, which must not inherit the priority.
	for range 50 {
		_ = Run(CanWait, func() error {
			runtime.Gosched()
			if got, want := mustNice(t, unix.Gettid()), min(normal+int(CanWait), lowestPriority); got != want {
				t.Errorf("the work's nice value is %d; want %d", got, want)
			}
			child := make(chan int)
			go func() { child <- mustNice(t, unix.Gettid()) }()
			if got := <-child; got != normal {
				t.Errorf("a goroutine that the work started has the nice value %d; want %d", got, normal)
			}
			return nil
		})
		if caller, process := mustNice(t, unix.Gettid()), mustNice(t, unix.Getpid()); max(caller, process) != normal {
			t.Fatalf("afterwards the caller's nice value is %d, and the process's %d; want %d", caller, process, normal)
		}
	}
}

func mustNice(t *testing.T, thread int) int {
	nice, err := niceOf(thread)
	if err != nil {
		t.Error(err)
	}
	return nice
}

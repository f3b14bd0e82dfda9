//go:build linux

package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// callingThread is the thread ID by which the affinity system calls mean their caller.
const callingThread = 0

// allowedCores lists the cores that this process may run on, in ascending order.
func allowedCores() ([]int, error) {
	set, err := currentAffinity()
	if err != nil {
		return nil, err
	}
	var cores []int
	for core := 0; len(cores) < set.Count(); core++ {
		if set.IsSet(core) {
			cores = append(cores, core)
		}
	}
	return cores, nil
}

// pinnedCommand returns a command that runs on one core. It is killed when ctx ends or this program dies. It has a
// process group of its own, so Ctrl-C in the terminal does not reach it.
func pinnedCommand(ctx context.Context, core int, program string, args ...string) *exec.Cmd {
	tasksetArgs := append([]string{"-c", strconv.Itoa(core), program}, args...)
	cmd := exec.CommandContext(ctx, "taskset", tasksetArgs...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}

// WithGoroutinePinned calls f with the calling goroutine pinned to the cores. A process that f starts from that
// goroutine inherits the cores, and stays on them after f returns.
func WithGoroutinePinned(cores []int, f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	original, err := currentAffinity()
	if err != nil {
		return err
	}
	if err := unix.SchedSetaffinity(callingThread, cpuSetOf(cores...)); err != nil {
		return fmt.Errorf("set CPU affinity: %w", err)
	}
	err = f()
	return errors.Join(err, unix.SchedSetaffinity(callingThread, original))
}

// WithProcessPinned calls f with every thread of this process pinned to one core, and with GOMAXPROCS set to 1.
func WithProcessPinned(core int, f func() error) (err error) {
	original, err := currentAffinity()
	if err != nil {
		return err
	}
	originalProcs := runtime.GOMAXPROCS(1)
	defer runtime.GOMAXPROCS(originalProcs)
	defer func() { err = errors.Join(err, pinAllThreads(original)) }()

	if err := pinAllThreads(cpuSetOf(core)); err != nil {
		return err
	}
	return f()
}

func pinAllThreads(cores *unix.CPUSet) error {
	threads, err := os.ReadDir("/proc/self/task")
	if err != nil {
		return err
	}
	for _, thread := range threads {
		id, _ := strconv.Atoi(thread.Name())
		err := unix.SchedSetaffinity(id, cores)
		// ESRCH means that the thread has ended since it was listed.
		if err != nil && !errors.Is(err, unix.ESRCH) {
			return fmt.Errorf("set CPU affinity: %w", err)
		}
	}
	return nil
}

func currentAffinity() (*unix.CPUSet, error) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(callingThread, &set); err != nil {
		return nil, fmt.Errorf("read CPU affinity: %w", err)
	}
	return &set, nil
}

func cpuSetOf(cores ...int) *unix.CPUSet {
	var set unix.CPUSet
	for _, core := range cores {
		set.Set(core)
	}
	return &set
}

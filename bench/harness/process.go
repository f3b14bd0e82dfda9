//go:build linux

package harness

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	readyTimeout      = 30 * time.Second
	readyPollInterval = 50 * time.Millisecond
	logTailLines      = 15
)

// Process is a server process that the harness started.
type Process struct {
	// Name stands for the process in messages.
	Name string

	osProcess *os.Process
	logPath   string
	exited    chan struct{} // closed when the process has exited
}

// startProcess starts a program on the server core, with its output in a log file in dir. The program runs until it is
// killed, at the latest by Close.
func (h *Harness) startProcess(ctx context.Context, name, dir, program string, args ...string) (*Process, error) {
	logFile, err := os.Create(filepath.Join(dir, "output.log"))
	if err != nil {
		return nil, err
	}
	defer logFile.Close()

	cmd := pinnedCommand(ctx, h.ServerCore, program, args...)
	cmd.Stdout = logFile
	cmd.Stderr = logFile
	cmd.Env = EnvWithoutSettings()
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}

	p := &Process{
		Name:      name,
		osProcess: cmd.Process,
		logPath:   logFile.Name(),
		exited:    make(chan struct{}),
	}
	go func() {
		defer close(p.exited)
		// The exit status adds nothing: any exit that Kill did not cause is a failure, and the log explains it.
		_ = cmd.Wait()
	}()
	h.processes = append(h.processes, p)
	return p, nil
}

// EnvWithoutSettings returns this process's environment without its ATAJO_ variables. An atajo that runs with it has
// only its defaults and its arguments as settings.
func EnvWithoutSettings() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "ATAJO_")
	})
}

// WaitUntil polls ready until it returns nil. It fails if the process exits first, or after 30 seconds.
func (p *Process) WaitUntil(ctx context.Context, ready func() error) error {
	timeout := time.After(readyTimeout)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-p.exited:
			return fmt.Errorf("%s exited as it started", p.Name)
		case <-timeout:
			return fmt.Errorf("%s is not ready: %w", p.Name, err)
		case <-time.After(readyPollInterval):
		}
	}
}

// Freeze suspends the process, so that it uses no CPU until Thaw. The kernel still accepts connections for it.
func (p *Process) Freeze() error {
	return p.signal(syscall.SIGSTOP)
}

// Thaw resumes a frozen process. It has no effect on one that is running.
func (p *Process) Thaw() error {
	return p.signal(syscall.SIGCONT)
}

func (p *Process) signal(sig syscall.Signal) error {
	if err := p.osProcess.Signal(sig); err != nil {
		return fmt.Errorf("signal %s: %w", p.Name, err)
	}
	return nil
}

// Kill ends the process, whether or not it is frozen, and waits for it to exit. It is safe to call more than once.
func (p *Process) Kill() {
	_ = p.osProcess.Kill() // This fails only if the process has exited already.
	<-p.exited
}

// PeakMiB returns the peak resident memory of the process.
func (p *Process) PeakMiB() (float64, error) {
	peak, err := PeakMiB(p.osProcess.Pid)
	if err != nil {
		return 0, fmt.Errorf("%s is gone: %w", p.Name, err)
	}
	return peak, nil
}

// ResidentMiB returns the memory that the process has resident now.
func (p *Process) ResidentMiB() (float64, error) {
	resident, err := statusMiB(p.osProcess.Pid, "VmRSS:")
	if err != nil {
		return 0, fmt.Errorf("%s is gone: %w", p.Name, err)
	}
	return resident, nil
}

// cpuTime returns the CPU time that the process has used so far.
func (p *Process) cpuTime() (time.Duration, error) {
	used, err := cpuTime(p.osProcess.Pid)
	if err != nil {
		return 0, fmt.Errorf("%s is gone: %w", p.Name, err)
	}
	return used, nil
}

// logTail returns the last lines of the log, or the reason why it cannot be read.
func (p *Process) logTail() string {
	content, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return strings.Join(lines[max(0, len(lines)-logTailLines):], "\n")
}

//go:build unix

package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// waitTimeout bounds every wait for a server, so that a test fails instead of hanging.
	waitTimeout = 2 * time.Minute
	// checkTimeout bounds one attempt of a readiness check.
	checkTimeout = 5 * time.Second
	// pollInterval is the pause between two attempts.
	pollInterval = 25 * time.Millisecond
	// logTailLines is how much of the log LogTail returns.
	logTailLines = 15
)

// A Server is one server process that can be stopped, killed, hung and started
// again. It keeps its ports and data until Close. Its methods are not safe for
// concurrent use.
type Server struct {
	// Addr is the host and port that clients connect to.
	Addr string

	kind   string // The first argument of "scripts/services run", such as "redis".
	script script
	dir    string
	ports  []Port // The first is the port in Addr.
	guard  *guard // It is nil after Close.

	// The constructor of each kind of server sets these before the first start.
	args       []string // The arguments that follow "scripts/services run KIND DIR PORT".
	env        []string
	stopSignal syscall.Signal
	ping       func(context.Context) error

	// These belong to the latest start.
	process *os.Process
	exited  chan struct{}
}

// newServer creates a server's directory and guard and reserves the given number
// of ports. It does not start the server.
func newServer(kind string, ports int) (*Server, error) {
	script, err := findScript()
	if err != nil {
		return nil, err
	}
	s := &Server{kind: kind, script: script, stopSignal: syscall.SIGTERM}
	// t.TempDir would not do: the user that PostgreSQL runs as cannot enter its parent.
	s.dir, err = os.MkdirTemp("", "atajo-"+kind+"-")
	if err != nil {
		return nil, err
	}
	s.guard, err = startGuard(script, s.dir)
	if err != nil {
		return nil, errors.Join(err, os.Remove(s.dir))
	}
	for range ports {
		port, err := ReservePort()
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.ports = append(s.ports, port)
	}
	s.Addr = s.ports[0].Addr()
	return s, nil
}

// Start restarts the server with the same ports and data, and waits until it
// answers. If the server is already running, Start only waits.
func (s *Server) Start(ctx context.Context) error {
	if s.guard == nil {
		return fmt.Errorf("start %s: it is closed", s)
	}
	if !s.running() {
		if err := s.launch(); err != nil {
			return fmt.Errorf("start %s: %w", s, err)
		}
	}
	if err := s.await(ctx, s.ping); err != nil {
		return fmt.Errorf("start %s: %w\n%s", s, err, s.LogTail())
	}
	return nil
}

// Stop shuts the server down cleanly, even if it is hung, and waits for it to exit.
func (s *Server) Stop() error {
	if !s.running() {
		return nil
	}
	resumeErr := s.Resume()
	signalErr := s.process.Signal(s.stopSignal)
	if err := errors.Join(resumeErr, signalErr); err != nil {
		return fmt.Errorf("stop %s: %w", s, err)
	}
	return s.awaitExit()
}

// Kill sends SIGKILL to all of the server's processes, and waits for it to exit.
func (s *Server) Kill() error {
	if !s.running() {
		return nil
	}
	if err := s.signal("KILL"); err != nil {
		return err
	}
	return s.awaitExit()
}

// Hang freezes all the server's processes. The kernel still accepts connections
// for them, but nothing is answered until Resume.
func (s *Server) Hang() error { return s.signal("STOP") }

// Resume undoes Hang.
func (s *Server) Resume() error { return s.signal("CONT") }

// Close kills the server, removes its data and releases its ports. Further calls do nothing.
func (s *Server) Close() error {
	if s.guard == nil {
		return nil
	}
	err := s.guard.close()
	s.guard = nil
	if err == nil && s.running() {
		err = s.awaitExit()
	}
	for _, port := range s.ports {
		port.Release()
	}
	return err
}

// PID returns the ID of the server's main process, as of the latest Start.
func (s *Server) PID() int { return s.process.Pid }

// LogTail returns the last lines that the server wrote, under a heading.
func (s *Server) LogTail() string {
	log, err := os.ReadFile(s.logPath())
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	tail := lines[max(0, len(lines)-logTailLines):]
	return fmt.Sprintf("The log of %s ends:\n%s", s, strings.Join(tail, "\n"))
}

func (s *Server) String() string { return s.kind + " at " + s.Addr }

func (s *Server) logPath() string { return filepath.Join(s.dir, "output.log") }

// startOrClose starts a new server, and closes it if that fails so that nothing is left behind.
func (s *Server) startOrClose(ctx context.Context) error {
	if err := s.Start(ctx); err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

// launch starts the process without waiting for it to answer.
func (s *Server) launch() error {
	log, err := os.OpenFile(s.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := s.script.background(append([]string{"run", s.kind, s.dir, s.ports[0].number()}, s.args...)...)
	cmd.Env = append(os.Environ(), s.env...)
	cmd.Stdout = log
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}

	guard := s.guard
	exited := make(chan struct{})
	guard.watch(cmd.Process.Pid)
	go func() {
		defer close(exited)
		_ = cmd.Wait() // The server's log explains an unexpected exit.
		guard.forget()
	}()
	s.process = cmd.Process
	s.exited = exited
	return nil
}

func (s *Server) running() bool {
	select {
	case <-s.exited:
		return false
	default:
		return s.process != nil
	}
}

func (s *Server) signal(name string) error {
	if !s.running() {
		return fmt.Errorf("send SIG%s to %s: it is not running", name, s)
	}
	return s.script.run(context.Background(), "signal", name, strconv.Itoa(s.PID()))
}

// await repeats a check until it passes. It gives up if the server exits, ctx is
// done or waitTimeout passes.
func (s *Server) await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()
	for {
		attempt, cancel := context.WithTimeout(ctx, checkTimeout)
		err := check(attempt)
		cancel()
		if err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return errors.New("it exited")
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(pollInterval):
		}
	}
}

func (s *Server) awaitExit() error {
	select {
	case <-s.exited:
		return nil
	case <-time.After(waitTimeout):
		return fmt.Errorf("%s does not exit\n%s", s, s.LogTail())
	}
}

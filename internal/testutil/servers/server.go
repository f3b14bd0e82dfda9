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

// patience bounds every wait for a server. It ends a test that hangs.
const patience = 2 * time.Minute

// A Server is one server, with a port and data that last until Close. Its
// methods are for one goroutine at a time.
type Server struct {
	// Addr is the host and port that clients connect to.
	Addr string

	kind   string // as "scripts/services run" knows it
	script script
	dir    string
	ports  []Port // the first is that of Addr
	guard  *guard // nil once closed

	// Each kind sets these before the first start.
	args       []string // those that follow DIR and PORT
	env        []string
	stopSignal syscall.Signal
	ping       func(context.Context) error

	process *os.Process
	exited  chan struct{}
}

// newServer returns a server that has not started, with that many ports.
func newServer(kind string, ports int) (*Server, error) {
	script, err := findScript()
	if err != nil {
		return nil, err
	}
	s := &Server{kind: kind, script: script, stopSignal: syscall.SIGTERM}
	// Not t.TempDir, whose parent is closed to the user that PostgreSQL runs as.
	if s.dir, err = os.MkdirTemp("", "atajo-"+kind+"-"); err != nil {
		return nil, err
	}
	if s.guard, err = startGuard(script, s.dir); err != nil {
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

// Start runs the server again, on the same port and data, and returns when it
// answers. If it runs already, Start only waits for that.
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

// Stop shuts the server down cleanly, also if it hangs, and waits for its end.
func (s *Server) Stop() error {
	if !s.running() {
		return nil
	}
	if err := errors.Join(s.Resume(), s.process.Signal(s.stopSignal)); err != nil {
		return fmt.Errorf("stop %s: %w", s, err)
	}
	return s.awaitExit()
}

// Kill ends all the server's processes with SIGKILL, and waits for their end.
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

// Close kills the server and removes its data. It may be called again.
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

// PID returns the ID of the server's first process, as of the latest Start.
func (s *Server) PID() int { return s.process.Pid }

// LogTail returns the last lines that the server wrote, under a heading.
func (s *Server) LogTail() string {
	log, err := os.ReadFile(s.logPath())
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Sprintf("The log of %s ends:\n%s", s, strings.Join(lines[max(0, len(lines)-15):], "\n"))
}

func (s *Server) String() string { return s.kind + " at " + s.Addr }

func (s *Server) logPath() string { return filepath.Join(s.dir, "output.log") }

// startOrClose is the first start, after which a failure leaves nothing behind.
func (s *Server) startOrClose(ctx context.Context) error {
	if err := s.Start(ctx); err != nil {
		return errors.Join(err, s.Close())
	}
	return nil
}

func (s *Server) launch() error {
	log, err := os.OpenFile(s.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := s.script.background(append([]string{"run", s.kind, s.dir, s.ports[0].number()}, s.args...)...)
	cmd.Env = append(os.Environ(), s.env...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}

	guard, exited := s.guard, make(chan struct{})
	guard.watch(cmd.Process.Pid)
	go func() {
		defer close(exited)
		_ = cmd.Wait() // the log explains an exit that nobody asked for
		guard.forget()
	}()
	s.process, s.exited = cmd.Process, exited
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

// await repeats a check until it passes. It gives up if the server exits.
func (s *Server) await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		attempt, cancel := context.WithTimeout(ctx, 5*time.Second)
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
		case <-time.After(25 * time.Millisecond):
		}
	}
}

func (s *Server) awaitExit() error {
	select {
	case <-s.exited:
		return nil
	case <-time.After(patience):
		return fmt.Errorf("%s does not exit\n%s", s, s.LogTail())
	}
}

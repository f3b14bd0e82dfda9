//go:build unix

package servers

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// A guard is a process that kills a server and removes its folder when a pipe
// from this program closes. So it also cleans up after a panic or a kill -9.
type guard struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

func startGuard(s script, dir string) (*guard, error) {
	cmd := s.background("guard", dir)
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start guard: %w", err)
	}
	return &guard{cmd, pipe}, nil
}

// watch names the server's process. Should the guard be gone, close says so.
func (g *guard) watch(pid int) { _, _ = fmt.Fprintln(g.pipe, pid) }

// forget says that the process has ended, since its ID may pass to a stranger.
func (g *guard) forget() { _, _ = fmt.Fprintln(g.pipe) }

// close returns when the server and its folder are gone.
func (g *guard) close() error {
	if err := errors.Join(g.pipe.Close(), g.cmd.Wait()); err != nil {
		return fmt.Errorf("close guard: %w", err)
	}
	return nil
}

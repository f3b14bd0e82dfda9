//go:build unix

package servers

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// A guard is a helper process that kills a server and removes its directory when
// the guard's standard input closes. This program holds the other end of that
// pipe, so the cleanup also happens after a panic or a kill -9.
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
	return &guard{cmd: cmd, pipe: pipe}, nil
}

// watch tells the guard which process to kill. It ignores a write error, because
// close reports a guard that has died.
func (g *guard) watch(pid int) { _, _ = fmt.Fprintln(g.pipe, pid) }

// forget tells the guard that the process has exited, so that it does not kill
// an unrelated process that reuses the ID.
func (g *guard) forget() { _, _ = fmt.Fprintln(g.pipe) }

// close triggers the cleanup and waits until the server and its directory are gone.
func (g *guard) close() error {
	closeErr := g.pipe.Close()
	waitErr := g.cmd.Wait()
	if err := errors.Join(closeErr, waitErr); err != nil {
		return fmt.Errorf("close guard: %w", err)
	}
	return nil
}

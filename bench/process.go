//go:build linux

package main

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

// A process is a server that the benchmark started.
type process struct {
	name   string
	os     *os.Process
	log    string
	exited chan struct{}
}

// start runs a server on the server core until the lab closes, logging to dir.
// It sees no ATAJO_ variable, so its settings are its defaults and args.
func (l *lab) start(ctx context.Context, name, dir, program string, args ...string) (*process, error) {
	log, err := os.Create(filepath.Join(dir, "output.log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := pinned(ctx, l.serverCore, program, args...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = withoutSettings()
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}

	p := &process{name: name, os: cmd.Process, log: log.Name(), exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // any exit but by kill is a failure, and the log explains it
	}()
	l.processes = append(l.processes, p)
	return p, nil
}

func withoutSettings() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "ATAJO_") })
}

// await returns once ready succeeds, or fails if the process exits or is slow.
func (p *process) await(ctx context.Context, ready func() error) error {
	timeout := time.After(30 * time.Second)
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-p.exited:
			return fmt.Errorf("%s exited as it started", p.name)
		case <-timeout:
			return fmt.Errorf("%s is not ready: %w", p.name, err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// freeze keeps the process off its core until thaw. The kernel still accepts
// connections for it.
func (p *process) freeze() error { return p.signal(syscall.SIGSTOP) }

func (p *process) thaw() error { return p.signal(syscall.SIGCONT) }

func (p *process) signal(sig syscall.Signal) error {
	if err := p.os.Signal(sig); err != nil {
		return fmt.Errorf("signal %s: %w", p.name, err)
	}
	return nil
}

// kill returns once the process, frozen or not, is gone. It may be called again.
func (p *process) kill() {
	_ = p.os.Kill() // fails only if it is gone already
	<-p.exited
}

func (p *process) logTail() string {
	log, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return strings.Join(lines[max(0, len(lines)-15):], "\n")
}

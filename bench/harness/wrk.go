//go:build linux

package harness

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"atajo/bench/load"
)

// generatorGracePeriod is how much longer than its turn wrk or h2load may run before it is killed.
const generatorGracePeriod = 30 * time.Second

// Hooks are called at the edges of a turn under wrk. Either may be nil.
type Hooks struct {
	// Start is called when wrk is ready. The first request is sent as soon as it returns.
	Start func() error
	// Stop is called after the last request. It may not be called if the turn fails.
	Stop func() error
}

func callHook(hook func() error) error {
	if hook == nil {
		return nil
	}
	return hook()
}

// NewWrkScript saves the requests that the columns describe in a temporary directory, for wrk to replay.
func (h *Harness) NewWrkScript(columns ...load.Column) (load.WrkScript, error) {
	dir, err := h.TempDir("load")
	if err != nil {
		return load.WrkScript{}, err
	}
	return load.WriteWrkScript(dir, columns...)
}

// RunWrk gives a frozen server one turn under wrk. The server runs only while wrk is sending, and is left frozen.
func (h *Harness) RunWrk(ctx context.Context, s *Server, script load.WrkScript, turn Turn) (Sample, error) {
	return h.RunWrkWithHooks(ctx, s, script, turn, Hooks{Start: s.Thaw, Stop: s.Freeze})
}

// RunWrkWithHooks gives a server one turn under wrk. Thawing and freezing the server are left to the hooks.
func (h *Harness) RunWrkWithHooks(
	ctx context.Context, s *Server, script load.WrkScript, turn Turn, hooks Hooks,
) (Sample, error) {
	cpuBefore, err := s.cpuTime()
	if err != nil {
		return Sample{}, err
	}
	result, err := h.execWrk(ctx, s, script, turn, hooks)
	if err != nil {
		return Sample{}, err
	}
	s.Answered += result.Successes()
	// When wrk stops, each of its connections may have a request in flight.
	s.Abandoned += int64(h.Connections)

	cpuAfter, err := s.cpuTime()
	if err != nil {
		return Sample{}, err
	}
	return Sample{Result: result, ServerCPU: cpuAfter - cpuBefore}, nil
}

// execWrk runs wrk on the load core, and returns what it reports.
func (h *Harness) execWrk(
	ctx context.Context, s *Server, script load.WrkScript, turn Turn, hooks Hooks,
) (load.Result, error) {
	ctx, kill := context.WithTimeout(ctx, turn.Length+generatorGracePeriod)
	defer kill()

	url := "http://" + s.Addr
	if script.OverTLS {
		url = "https://" + s.TLSAddr
	}
	var stderr strings.Builder
	cmd := pinnedCommand(ctx, h.LoadCore, "wrk", script.Args(url, h.Connections, turn.Length, turn.Offset)...)
	cmd.Dir = script.Dir
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return load.Result{}, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return load.Result{}, err
	}
	if err := cmd.Start(); err != nil {
		return load.Result{}, err
	}

	waitForProfile := func() error { return nil }
	onReady := func() error {
		waitForProfile = s.startProfile(ctx, turn)
		// Closing its standard input tells wrk to begin.
		return errors.Join(callHook(hooks.Start), stdin.Close())
	}
	onDone := func() error { return errors.Join(waitForProfile(), callHook(hooks.Stop)) }
	result, readErr := load.ReadWrkOutput(stdout, onReady, onDone)
	if readErr != nil {
		kill()
	}
	if err := errors.Join(readErr, cmd.Wait()); err != nil {
		return load.Result{}, fmt.Errorf("wrk on %s: %w\n%s", s.Name, err, stderr.String())
	}
	return result, nil
}

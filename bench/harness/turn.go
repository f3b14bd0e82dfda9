//go:build linux

package harness

import (
	"context"
	"errors"
	"os"

	"atajo/bench/load"
)

// runTurn thaws a frozen server for as long as send runs, and measures the CPU time that it uses meanwhile.
func (s *Server) runTurn(ctx context.Context, turn Turn, send func() (load.Result, error)) (_ Sample, err error) {
	cpuBefore, err := s.cpuTime()
	if err != nil {
		return Sample{}, err
	}
	if err := s.Thaw(); err != nil {
		return Sample{}, err
	}
	defer func() { err = errors.Join(err, s.Freeze()) }()

	waitForProfile := s.startProfile(ctx, turn)
	result, err := send()
	if err := errors.Join(err, waitForProfile()); err != nil {
		return Sample{}, err
	}
	s.Answered += result.Successes()
	s.Abandoned += result.SocketErrors

	cpuAfter, err := s.cpuTime()
	if err != nil {
		return Sample{}, err
	}
	return Sample{Result: result, ServerCPU: cpuAfter - cpuBefore}, nil
}

// generateInProcess calls send with this process pinned to the load core, and adds its CPU time to the result.
func (h *Harness) generateInProcess(send func() (load.Result, error)) (load.Result, error) {
	cpuBefore, err := cpuTime(os.Getpid())
	if err != nil {
		return load.Result{}, err
	}
	var result load.Result
	err = WithProcessPinned(h.LoadCore, func() (err error) {
		result, err = send()
		return err
	})
	if err != nil {
		return load.Result{}, err
	}
	cpuAfter, err := cpuTime(os.Getpid())
	result.GeneratorCPU = cpuAfter - cpuBefore
	return result, err
}

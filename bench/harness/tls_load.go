//go:build linux

package harness

import (
	"context"
	"fmt"

	"atajo/bench/load"
)

// RunH2Load gives a frozen server one turn of visits over HTTP/2, and leaves it frozen.
func (h *Harness) RunH2Load(ctx context.Context, s *Server, visits load.H2Visits, turn Turn) (Sample, error) {
	// When h2load stops, each of its connections may have a request in flight.
	s.Abandoned += int64(h.Connections)
	return s.runTurn(ctx, turn, func() (load.Result, error) {
		ctx, kill := context.WithTimeout(ctx, turn.Length+generatorGracePeriod)
		defer kill()
		cmd := pinnedCommand(ctx, h.LoadCore, "h2load", visits.Args(s.TLSAddr, h.Connections, turn.Length)...)
		output, err := cmd.CombinedOutput()
		if err != nil {
			return load.Result{}, fmt.Errorf("h2load on %s: %w\n%s", s.Name, err, output)
		}
		result, err := load.ParseH2LoadOutput(string(output))
		if err != nil {
			return load.Result{}, fmt.Errorf("read h2load's result for %s: %w\n%s", s.Name, err, output)
		}
		result.Elapsed = turn.Length
		result.GeneratorCPU = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
		return result, nil
	})
}

// RunHandshakes gives a frozen server one turn of visits over new TLS connections, and leaves it frozen.
func (h *Harness) RunHandshakes(ctx context.Context, s *Server, visits load.Handshakes, turn Turn) (Sample, error) {
	return s.runTurn(ctx, turn, func() (load.Result, error) {
		return h.generateInProcess(func() (load.Result, error) {
			return visits.Send(ctx, s.TLSAddr, h.Connections, turn.Length)
		})
	})
}

//go:build linux

package harness

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// CPUProfile profiles a running Atajo for a whole number of seconds, and returns the profile in pprof's format.
func (s *Server) CPUProfile(ctx context.Context, length time.Duration) ([]byte, error) {
	url := fmt.Sprintf("http://%s/debug/pprof/profile?seconds=%.0f", s.OpsAddr, length.Seconds())
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	client := *s.Client
	client.Timeout += length
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", url, resp.Status)
	}
	return io.ReadAll(resp.Body)
}

// profilePath returns the file for the CPU profile of a side's turn in a round, or "" if the turn is not profiled.
func (h *Harness) profilePath(round int, side Side) string {
	if h.ProfileDir == "" || round != 1 {
		return ""
	}
	sideName := strings.NewReplacer(",", "", " ", "-").Replace(strings.ToLower(side.Name))
	return filepath.Join(h.ProfileDir, h.Report.scenario+"-"+sideName+".pprof")
}

// startProfile begins to profile the server, if it is an Atajo and the turn has a profile path. The server must keep
// running until wait, which returns once the profile is saved.
func (s *Server) startProfile(ctx context.Context, turn Turn) (wait func() error) {
	if turn.profilePath == "" || s.OpsAddr == "" {
		return func() error { return nil }
	}
	var profiling errgroup.Group
	profiling.Go(func() error {
		encoded, err := s.CPUProfile(ctx, turn.Length)
		if err != nil {
			return err
		}
		if err := os.MkdirAll(filepath.Dir(turn.profilePath), 0o755); err != nil {
			return err
		}
		return os.WriteFile(turn.profilePath, encoded, 0o644)
	})
	return profiling.Wait
}

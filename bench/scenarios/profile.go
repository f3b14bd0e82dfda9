//go:build linux

package scenarios

import (
	"bytes"
	"context"
	"errors"
	"os"
	"time"

	"github.com/google/pprof/profile"
	"golang.org/x/sync/errgroup"

	"atajo/bench/harness"
	"atajo/bench/load"
)

// pgoPath is where "go build" looks for a profile for profile-guided optimisation. It is relative to the root of the
// repository, which must be the working directory.
const pgoPath = "cmd/atajo/default.pgo"

// runProfile replaces the file at pgoPath with a CPU profile of two turns of redirects and one turn of creates.
func runProfile(ctx context.Context, r *Runner) error {
	s, err := r.sharedSite(ctx)
	if err != nil {
		return err
	}
	// The creates leave Atajo with more links than nginx has, so no later scenario may use this site.
	r.site = nil
	defer s.atajo.Kill()

	visits, err := r.zipfScript(s.atajo.Host, s.links, load.KeepAlive)
	if err != nil {
		return err
	}
	creates, err := r.createScript(s.atajo, r.linksToCreate())
	if err != nil {
		return err
	}
	redirectProfile, err := r.profileUnderLoad(ctx, s.atajo, visits, 2*r.config.TurnLength)
	if err != nil {
		return err
	}
	createProfile, err := r.profileUnderLoad(ctx, s.atajo, creates, r.config.TurnLength)
	if err != nil {
		return err
	}

	merged, err := profile.Merge([]*profile.Profile{redirectProfile, createProfile})
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := merged.Write(&encoded); err != nil {
		return err
	}
	r.Report.Printf("  Writing %s.", pgoPath)
	return os.WriteFile(pgoPath, encoded.Bytes(), 0o644)
}

// profileUnderLoad returns the CPU profile of a frozen server during one turn under wrk, and leaves the server frozen.
func (r *Runner) profileUnderLoad(
	ctx context.Context, atajo *harness.Atajo, script load.WrkScript, length time.Duration,
) (*profile.Profile, error) {
	var (
		profiling errgroup.Group
		encoded   []byte
	)
	fetchProfile := func() error {
		var err error
		encoded, err = atajo.CPUProfile(ctx, length)
		return err
	}
	hooks := harness.Hooks{
		Start: func() error {
			profiling.Go(fetchProfile)
			return atajo.Thaw()
		},
		Stop: func() error {
			err := profiling.Wait()
			return errors.Join(err, atajo.Freeze())
		},
	}
	if _, err := r.RunWrkWithHooks(ctx, &atajo.Server, script, harness.Turn{Length: length}, hooks); err != nil {
		return nil, err
	}

	p, err := profile.ParseData(encoded)
	if err != nil {
		return nil, err
	}
	stripMappings(p)
	return p, nil
}

// stripMappings removes the binary's path and the memory addresses from a profile, because they belong to one run.
func stripMappings(p *profile.Profile) {
	p.Mapping = nil
	for _, location := range p.Location {
		location.Mapping = nil
		location.Address = 0
	}
}

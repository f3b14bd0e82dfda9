//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/google/pprof/profile"
	"golang.org/x/sync/errgroup"
)

// profilePath is where "go build" looks for a profile by itself.
const profilePath = "cmd/atajo/default.pgo"

// writeProfile replaces the profile with one of redirects and, for half as long, of creates.
func writeProfile(ctx context.Context, l *lab) error {
	s, err := l.sharedSite(ctx)
	if err != nil {
		return err
	}
	l.site = nil // it will have more links than nginx
	defer s.atajo.kill()
	visits, visitsErr := l.zipfVisits(s, keepAliveHeaders)
	requests, requestsErr := l.posts(s.atajo, drafts(l.random(), 10_000))
	if err := errors.Join(visitsErr, requestsErr); err != nil {
		return err
	}
	posts, err := l.newLoad(requests)
	if err != nil {
		return err
	}

	redirecting, err := l.profileUnder(ctx, s.atajo, visits, 2*l.turn)
	if err != nil {
		return err
	}
	creating, err := l.profileUnder(ctx, s.atajo, posts, l.turn)
	if err != nil {
		return err
	}
	merged, err := profile.Merge([]*profile.Profile{redirecting, creating})
	if err != nil {
		return err
	}
	var file bytes.Buffer
	if err := merged.Write(&file); err != nil {
		return err
	}
	l.out.printf("  Writing %s.", profilePath)
	return os.WriteFile(profilePath, file.Bytes(), 0o644)
}

// profileUnder returns the CPU profile of one turn, without the paths and addresses of this run.
func (l *lab) profileUnder(ctx context.Context, a *atajo, ld load, length time.Duration) (*profile.Profile, error) {
	var (
		profiling errgroup.Group
		data      []byte
	)
	start := func() error {
		profiling.Go(func() (err error) {
			data, err = a.call(ctx, http.MethodGet, a.opsAddr, fmt.Sprintf("/debug/pprof/profile?seconds=%.0f", length.Seconds()), nil)
			return err
		})
		return a.thaw()
	}
	stop := func() error { return errors.Join(profiling.Wait(), a.freeze()) }
	if _, err := l.replay(ctx, &a.server, ld, turn{length: length}, start, stop); err != nil {
		return nil, err
	}
	p, err := profile.ParseData(data)
	if err != nil {
		return nil, err
	}
	p.Mapping = nil
	for _, location := range p.Location {
		location.Mapping, location.Address = nil, 0
	}
	return p, nil
}

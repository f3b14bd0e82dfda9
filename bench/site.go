//go:build linux

package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"time"
)

// zipfDraws is the length of a load of visits. It outlasts a section's turns
// at 60,000 a second; a faster server wraps round.
const zipfDraws = 2_500_000

// A site is the same links on Atajo and on nginx. Both are frozen between uses.
type site struct {
	atajo *atajo
	nginx *nginx
	links []link
	probe link // on Atajo only, and in no load
}

// sharedSite returns the lab's site, and sets it up for the first caller. Every
// link has been visited once, so Atajo's cache is warm.
func (l *lab) sharedSite(ctx context.Context) (*site, error) {
	if l.site != nil {
		return l.site, nil
	}
	a, err := l.startAtajo(ctx, "--trusted-proxies", "127.0.0.1/32")
	if err != nil {
		return nil, err
	}
	began := time.Now()
	created, err := a.createLinks(ctx, drafts(l.random(), l.links+1))
	if err != nil {
		return nil, err
	}
	links, probe := created[:l.links], created[l.links]
	l.out.printf("  Created %d links in %.1f s.", len(links), time.Since(began).Seconds())

	n, err := l.startNginx(ctx, links)
	if err != nil {
		return nil, err
	}
	// Atajo goes first, so that it has stored these visits by the time it is frozen.
	for _, s := range []*server{&a.server, &n.server} {
		if err := s.verify(ctx, a.host, links); err != nil {
			return nil, err
		}
	}
	l.out.printf("  Each redirects to its target on both servers; the cache is now warm.")

	l.site = &site{atajo: a, nginx: n, links: links, probe: probe}
	return l.site, errors.Join(a.freeze(), n.freeze())
}

// zipfVisits returns a load of visits to the site's links by a varied audience,
// with those headers besides.
func (l *lab) zipfVisits(s *site, headers ...string) (load, error) {
	return l.newLoad(l.audienceVisits(s.atajo.host, s.links, zipf, headers...)...)
}

// A popularity draws indexes below n.
type popularity func(rng *rand.Rand, n, draws int) []int

// audienceVisits returns the columns of visits to links by a varied audience.
func (l *lab) audienceVisits(host string, links []link, pick popularity, headers ...string) []column {
	rng := l.random()
	heads := visitRequests(host, links, headers...)
	for i := range heads {
		heads[i] = strings.TrimSuffix(heads[i], "\r\n")
	}
	return []column{{heads, pick(rng, len(heads), zipfDraws)}, referrers(rng, zipfDraws), visitors(rng, zipfDraws)}
}

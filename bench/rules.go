//go:build linux

package main

import (
	"context"
	"errors"
	"net/http"
	"slices"
)

// A rule is one of a link's rules, as the API takes it.
type rule struct {
	If  map[string][]string `json:"if"`
	URL string              `json:"url"`
}

// rulesOf returns rules with every kind of condition. The audience meets only
// the last two, so each visit goes through at least three.
func rulesOf(target string) []rule {
	return []rule{
		{map[string][]string{"country": {"DE", "AT", "CH"}}, target + "#de"},
		{map[string][]string{"language": {"fr", "pt-BR"}}, target + "#fr"},
		{map[string][]string{"system": {"iOS"}}, target + "#ios"},
		{map[string][]string{"device": {"mobile", "tablet"}}, target + "#mobile"},
	}
}

// targetsInReach are those two, and the link's own.
const targetsInReach = 3

// rules sets links with rules beside as many plain ones. It has a server of its
// own, so that it leaves the other sections' cache and memory alone.
func rules(ctx context.Context, l *lab) error {
	a, err := l.startAtajo(ctx, "--trusted-proxies", "127.0.0.1/32", "--country-header", "CF-IPCountry")
	if err != nil {
		return err
	}
	defer a.kill()
	count := max(1, l.links/10)
	wanted := drafts(l.random(), 2*count)
	for i := range count {
		wanted[i].Rules = rulesOf(wanted[i].URL)
	}
	links, err := a.createLinks(ctx, wanted)
	if err != nil {
		return err
	}
	if err := a.verify(ctx, a.host, links); err != nil {
		return err
	}
	l.out.printf("  Created %d links with %d rules each, and as many plain ones.", count, len(wanted[0].Rules))

	// The server is not frozen, and records each turn's clicks before the next.
	n := &node{atajo: a}
	var sides []side
	for i, name := range []string{"rules", "plain"} {
		visits, err := l.zipfVisits(&site{atajo: a, links: links[i*count:][:count]}, "Connection: keep-alive", "CF-IPCountry: US", browserHeaders)
		if err != nil {
			return err
		}
		sides = append(sides, l.healthy(ctx, name, n, visits))
	}
	results, err := l.alternate(l.turnOver(3), sides...)
	if err != nil {
		return err
	}
	clicks, auditErr := auditClicks(ctx, clickAudit{}, a)
	reached, err := a.targetsReached(ctx)
	if err := errors.Join(auditErr, err); err != nil {
		return err
	}

	ruled, plain := results[0], results[1]
	l.out.columns("rules", "plain")
	l.out.medians("redirects a second", "%.0f", sample.rate, ruled, plain)
	l.out.medians("p99, ms", "%.1f", sample.p99Millis, ruled, plain)
	l.out.medians("CPU for each, µs", "%.1f", sample.cpuMicros, ruled, plain)
	l.out.medians("server's core busy", "%.0f%%", sample.serverBusy, ruled, plain)
	l.out.medians("wrk's core busy", "%.0f%%", sample.loadBusy, ruled, plain)
	l.out.row("rate against plain links'", "%.2f", ruled.median(sample.rate)/plain.median(sample.rate))
	l.out.printf("")
	l.out.exactly("targets that the top link's rules gave", reached, targetsInReach)
	l.out.faultless("Atajo's", ruled, plain)
	clicks.report(l.out)
	return nil
}

// targetsReached returns how many targets the statistics show for the most
// clicked link that has rules. wrk does not look at where it is sent.
func (a *atajo) targetsReached(ctx context.Context) (int64, error) {
	var top struct{ Items []link }
	if err := a.callJSON(ctx, http.MethodGet, "/api/links?sort=clicks", nil, &top); err != nil {
		return 0, err
	}
	i := slices.IndexFunc(top.Items, func(l link) bool { return len(l.Rules) > 0 })
	if i < 0 {
		return 0, errors.New("none of the most clicked links has rules")
	}
	var stats struct{ Targets []struct{} }
	err := a.callJSON(ctx, http.MethodGet, "/api/links/"+top.Items[i].Code+"/stats", nil, &stats)
	return int64(len(stats.Targets)), err
}

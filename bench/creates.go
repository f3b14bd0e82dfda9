//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
)

// The targets for creates.
const (
	minCreateRatio = 1.5
	minCreateRate  = 400 // a second, the peak that Atajo plans for
)

// creates compares POST /api/links with one commit for each row, which is the
// most that a server could do without sharing commits. Both begin empty.
func creates(ctx context.Context, l *lab) error {
	links := drafts(l.random(), 10_000)
	bare, err := l.openBareTable(ctx, links)
	if err != nil {
		return err
	}
	defer bare.close()

	a, err := l.startAtajo(ctx)
	if err != nil {
		return err
	}
	defer a.kill()
	requests, err := l.posts(a, links)
	if err != nil {
		return err
	}
	posts, err := l.newLoad(requests)
	if err != nil {
		return err
	}
	if err := a.freeze(); err != nil {
		return err
	}

	results, err := l.alternate(l.turnOver(2),
		side{"Atajo", func(t turn) (sample, error) { return l.drive(ctx, &a.server, posts, t) }},
		side{"SQLite", func(t turn) (sample, error) { return bare.fill(ctx, l.serverCore, t.length) }},
	)
	if err != nil {
		return err
	}
	if err := a.thaw(); err != nil {
		return err
	}
	stored, _, err := a.stored(ctx)
	if err != nil {
		return err
	}

	ours, theirs := results[0], results[1]
	l.out.columns("Atajo", "bare SQLite")
	l.out.medians("durable rows a second", "%.0f", sample.rate, ours, theirs)
	l.out.medians("p99, ms", "%.1f", sample.p99Millis, ours)
	l.out.medians("CPU for each, µs", "%.1f", sample.cpuMicros, ours)
	l.out.medians("server's core busy", "%.0f%%", sample.serverBusy, ours)
	l.out.medians("wrk's core busy", "%.0f%%", sample.loadBusy, ours)
	l.out.printf("")

	l.out.atLeast("rate against bare commits", ours.median(sample.rate)/theirs.median(sample.rate), minCreateRatio)
	l.out.atLeast("creates a second", ours.median(sample.rate), minCreateRate)
	l.out.faultless("Atajo's", ours)
	l.out.between("links stored", stored, a.answered, a.answered+a.abandoned)
	return nil
}

// posts returns requests that create those links again and again.
func (l *lab) posts(a *atajo, links []link) (column, error) {
	requests := make([]string, len(links))
	for i, link := range links {
		body, err := json.Marshal(link)
		if err != nil {
			return column{}, err
		}
		requests[i] = rawRequest(http.MethodPost, a.host, "/api/links", string(body),
			"Authorization: Bearer "+a.key,
			"Content-Type: application/json",
			fmt.Sprint("Content-Length: ", len(body)))
	}
	return column{requests, l.random().Perm(len(requests))}, nil
}

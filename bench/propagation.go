//go:build linux

package main

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"atajo/internal/testutil/servers"
)

// The targets for the p99 from a disable's acknowledgement to a 404.
const (
	maxRedisPropagationMillis  = 50
	maxPolledPropagationMillis = 250
)

const (
	disablesPerRound = 80
	// feedPeriod is how often a node polls for changes. A pause of a random part
	// of it puts each disable at a random phase of the polling.
	feedPeriod = 100 * time.Millisecond
	// watchPause is the gap between visits that look for the 404.
	watchPause    = time.Millisecond
	watchPatience = 10 * time.Second
)

// A watcher is a node that has the links cached, with its time to each 404.
type watcher struct {
	*node
	sinceSent, sinceAcknowledged delays
}

// propagation disables links one by one, in an installation of its own. Two other
// nodes watch each disable: one that Redis wakes, and one that can only poll.
func propagation(ctx context.Context, l *lab) error {
	s, err := l.sharedServices(ctx)
	if err != nil {
		return err
	}
	database, err := servers.CreateDatabase(ctx, s.postgres.URL)
	if err != nil {
		return err
	}
	var nodes []*node
	for _, n := range []struct{ name, redisURL string }{{"editing", s.redis.URL}, {"woken", s.redis.URL}, {"polling", ""}} {
		started, err := l.startNode(ctx, n.name, database, n.redisURL)
		if err != nil {
			return err
		}
		defer started.kill()
		nodes = append(nodes, started)
	}
	editor, woken, polling := nodes[0], &watcher{node: nodes[1]}, &watcher{node: nodes[2]}

	rng := l.random()
	links, err := editor.createLinks(ctx, drafts(rng, l.rounds*disablesPerRound))
	if err != nil {
		return err
	}
	for _, w := range []*watcher{woken, polling} {
		if err := w.cache(ctx, links); err != nil {
			return err
		}
	}
	l.out.printf("  %d disables at random phases, on three otherwise idle nodes that share a core.", len(links))
	for _, link := range links {
		time.Sleep(time.Duration(rng.Int64N(int64(feedPeriod))))
		if err := disable(ctx, editor, link.Code, woken, polling); err != nil {
			return fmt.Errorf("disable /%s: %w", link.Code, err)
		}
	}

	l.out.columns("with Redis", "without")
	l.out.spread("from the acknowledgement", woken.sinceAcknowledged, polling.sinceAcknowledged)
	l.out.spread("from the sending", woken.sinceSent, polling.sinceSent)
	l.out.printf("")
	l.out.under("p99 with Redis, ms", woken.sinceAcknowledged.millis(99), maxRedisPropagationMillis)
	l.out.under("p99 without Redis, ms", polling.sinceAcknowledged.millis(99), maxPolledPropagationMillis)
	return nil
}

// disable returns when each watcher has answered 404, and has noted how soon.
// A 404 that comes before the acknowledgement took no time from it.
func disable(ctx context.Context, editor *node, code string, watchers ...*watcher) error {
	ctx, cancel := context.WithTimeout(ctx, watchPatience)
	defer cancel()
	g, ctx := errgroup.WithContext(ctx)

	var acknowledged time.Time
	gone := make([]time.Time, len(watchers))
	sent := time.Now()
	g.Go(func() error {
		_, err := editor.call(ctx, http.MethodPatch, editor.addr, "/api/links/"+code, []byte(`{"disabled":true}`))
		acknowledged = time.Now()
		return err
	})
	for i, w := range watchers {
		g.Go(func() error {
			err := w.await404(ctx, code)
			gone[i] = time.Now()
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	for i, w := range watchers {
		w.sinceSent = append(w.sinceSent, gone[i].Sub(sent))
		w.sinceAcknowledged = append(w.sinceAcknowledged, max(0, gone[i].Sub(acknowledged)))
	}
	return nil
}

// cache visits the links, and fails unless the local cache then answers for all.
func (w *watcher) cache(ctx context.Context, links []link) error {
	for range 2 {
		if err := w.verify(ctx, w.host, links); err != nil {
			return err
		}
	}
	answered, err := w.lookups(ctx)
	if err == nil && int(answered.local) < len(links) {
		return fmt.Errorf("%s cached %.0f of %d links", w.name, answered.local, len(links))
	}
	return err
}

func (w *watcher) await404(ctx context.Context, code string) error {
	for ; ; time.Sleep(watchPause) {
		switch status, _, err := w.get(ctx, w.host, code); {
		case err != nil:
			return fmt.Errorf("wait for a 404 from %s: %w", w.name, err)
		case status == http.StatusNotFound:
			return nil
		case status != http.StatusFound:
			return fmt.Errorf("%s answered %d", w.name, status)
		}
	}
}
